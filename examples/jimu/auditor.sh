# Stands in for a model: it judges the plan's one sentence from the files, not from the worker's report.
set -eu
out=target/jimu-example
top=$(awk 'NR == 1 {print $2}' $out/counts.txt)

if head -n 1 $out/report.md | grep -q "\"$top\""; then
    verdict=pass rationale="The heading names '$top'."
else
    verdict=fail rationale="The heading does not name '$top'."
fi
printf '{"criteria": [{"id": 2, "verdict": "%s", "rationale": "%s"}]}\n' $verdict "$rationale"
