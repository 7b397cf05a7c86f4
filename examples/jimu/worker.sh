# Stands in for a model: it gets its brief on standard input, does the work, and answers on standard output.
set -eu
brief=$(cat)
out=target/jimu-example
mkdir -p $out

case $JIMU_DOMAIN in
count)
    tr -cs A-Za-z '\n' < LICENSE-MIT | tr A-Z a-z | grep . | sort | uniq -c | sort -k1,1nr -k2 |
        awk '{print $1, $2}' > $out/counts.txt
    awk 'NR == 1 {printf "{\"top\": \"%s\"}\n", $2}' $out/counts.txt
    ;;
report)
    # The brief holds the audited output of `count`.
    top=$(printf '%s\n' "$brief" | sed -n 's/^{"top":"\(.*\)"}$/\1/p')
    {
        printf '# The most frequent word is "%s"\n\n' "$top"
        awk 'NR <= 5 {print "- " $2 ": " $1}' $out/counts.txt
    } > $out/report.md
    echo "Wrote $out/report.md."
    ;;
esac
