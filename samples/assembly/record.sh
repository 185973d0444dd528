#!/bin/sh
# Records Loom.cs again, into OUT_DIR. Needs the .NET 10 SDK, perf, and clrtrace on the PATH.
# Usage: record.sh [OUT_DIR]
#
# A recording holds the paths of the program and of the runtime, so both run from a neutral folder.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
out=$(cd "${1:-$here}" && pwd)
root=$(dirname "$(readlink -f "$(command -v dotnet)")")
version=$(dotnet --list-runtimes | sed -n 's/^Microsoft.NETCore.App \(10[^ ]*\).*/\1/p' | tail -n 1)
framework=shared/Microsoft.NETCore.App/$version
work=/tmp/loom

mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p "dotnet/$framework"
cp -R "$root/dotnet" "$root/host" dotnet
cp -R "$root/$framework/." "dotnet/$framework"
cp "$here/Loom.cs" "$(command -v clrtrace)" .
for compiler in "$root"/sdk/10.*/Roslyn/bincore/csc.dll; do :; done
dotnet "$compiler" -nologo -nostdlib -optimize -deterministic -debug:portable -pathmap:"$work=/src" \
	-lib:"dotnet/$framework" -r:System.Private.CoreLib.dll,System.Runtime.dll,System.Console.dll Loom.cs -out:Loom.dll
echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "'"$version"'"}}}' \
	>Loom.runtimeconfig.json

env -i PATH=/usr/bin:/bin DOTNET_TieredPGO=0 DOTNET_JitDisasm='Weave Twist' DOTNET_JitDisasmWithCodeBytes=1 \
	DOTNET_JitStdOutFile="$work/loom.truth.txt" \
	./clrtrace record --code --sources -o loom.zip -- dotnet/dotnet Loom.dll
cp loom.zip loom.truth.txt "$out"
