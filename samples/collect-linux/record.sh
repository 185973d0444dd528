#!/bin/sh
# Records samples/workload with `dotnet-trace collect-linux` again, into OUT_DIR.
# Needs root, the .NET 10 SDK, and dotnet-trace 10 on the PATH.
# Usage: record.sh [OUT_DIR]
set -eu

here=$(cd "$(dirname "$0")" && pwd)
out=$(cd "${1:-$here}" && pwd)
dotnet=$(readlink -f "$(command -v dotnet)")
work=/tmp/orchard

mkdir "$work"
trap 'rm -rf "$work"' EXIT
cp -R "$here/../workload" "$work/source"
"$dotnet" publish "$work/source" -c Release -o "$work/app" --disable-build-servers --nologo -v quiet

# The recorder attaches to a running program. The delay keeps its first code running until then.
env -i DOTNET_PerfMapEnabled=3 DOTNET_TC_CallCountingDelayMs=400 \
	"$dotnet" "$work/app/Orchard.dll" 8 &
pid=$!
sleep 0.2
dotnet-trace collect-linux -p $pid --profile cpu-sampling --duration 00:00:00:04 \
	-o "$work/orchard.nettrace" </dev/null
wait $pid

gzip -9n <"$work/orchard.nettrace" >"$out/orchard.nettrace.gz"
grep -aE '^0x[0-9A-Fa-f]+ .* \[Orchard\] [^ ]+::' /tmp/perf-$pid.map >"$out/orchard.truth.txt"
rm /tmp/perf-$pid.map
