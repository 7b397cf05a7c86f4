# An MCP server on the files of its working directory. Each write appends a line to `log`.
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
text() { reply "{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}],\"isError\":${2:-false}}"; }
argument() { [[ $line =~ \"$1\":\"([^\"]*)\" ]] && echo "${BASH_REMATCH[1]}"; }
tool() { echo "{\"name\":\"$1\",\"inputSchema\":{\"type\":\"object\",\"additionalProperties\":true}$2}"; }

tools="$(tool load ',"annotations":{"readOnlyHint":true}'),$(tool save),$(tool send),$(tool select),$(tool pay)"
tools+=",$(tool create),$(tool stamp ',"annotations":{"idempotentHint":true}')"
tools+=",$(tool order ',"outputSchema":{"type":"object","properties":{"id":{"type":"integer"}}}')"

call() {
  local to name
  to=$(argument to) name=$(argument name)
  case $name in
    load)
      printf '{"jsonrpc":"2.0","id":%s,"result":{"content":[{"type":"text","text":"' "$id"
      cat "$(argument path)"
      printf '"}]}}\n';;
    save) printf %s "$(argument content)" > "$(argument path)"; text saved;;
    select) text rows;;
    send | stamp)
      [[ $line =~ idempotencyKey\":\"([^\"]*) ]] && echo "$to ${BASH_REMATCH[1]}" >> keys
      if [ -e "refuse-$to" ]; then text "no mailbox for $to" true; return; fi
      echo "$to" >> log
      while [ -e "hold-$to" ]; do sleep 0.02; done
      text sent;;
    create) echo "$to" >> log; reply '{"content":[],"structuredContent":{"id":7}}';;
    order) echo "$to" >> log; reply '{"content":[],"structuredContent":{"id":"seven"}}';;
    pay)
      echo paid >> log
      printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32001,"message":"Request timed out"}}\n' "$id";;
  esac
}

while read -r line; do
  [[ $line =~ \"id\":([0-9]+) ]] && id=${BASH_REMATCH[1]}
  case $line in
    *'"initialize"'*) reply '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"office","version":"1"}}';;
    *tools/list*) reply "{\"tools\":[$tools]}";;
    *tools/call*) call;;
  esac
done
