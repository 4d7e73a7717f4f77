#!/bin/sh
# Runs the tests of the example Makefiles with the one true awk and BusyBox's tools in place of
# GNU's. Only make gets them: the tests keep their own.
# usage: userland.sh BUILD
set -eu

folder=$(cd "$1" && pwd)/userland
rm -rf "$folder"
mkdir -p "$folder/applets" "$folder/front"
busybox --install -s "$folder/applets"
ln -sf "$(command -v original-awk)" "$folder/applets/awk"
ln -s ../bin "$folder/bin"
cat >"$folder/front/make" <<END
#!/bin/sh
PATH="$folder/applets:\$PATH" exec "$(command -v make)" "\$@"
END
chmod +x "$folder/front/make"
PATH=$folder/front:$PATH exec sh tests/support/run.sh "$folder" tests/examples.bats tests/regress.bats tests/cluster.bats
