#!/usr/bin/env bash
# Set up a real Windows CPython under Wine, with uqcourse installed from a wheel.
#
# usage: windows_python.sh FOLDER WHEEL [PACKAGE ...]      then: FOLDER/python SCRIPT
# Needs micromamba, uv (or its path in $UV), and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
set -euo pipefail

folder=$(realpath --canonicalize-missing "$1")
wheel=$(realpath "$2")
packages=("${@:3}")
version=3.11  # later versions call functions that Debian 12's Wine 8 does not have
environment=$folder/José  # a learner's home folder may have such a name
mkdir -p "$folder"

# Windows programs cannot use every kind of Linux file as a stream, but they can use pipes.
cat > "$folder/wine" <<END
#!/usr/bin/env bash
set -o pipefail
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES="winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d"  # no dialogues
true | wine "\$@" 2>&1 | cat
END
cat > "$folder/python" <<END
#!/usr/bin/env bash
exec "$folder/wine" "$environment/Scripts/python.exe" "\$@"
END
chmod +x "$folder/wine" "$folder/python"

set_in_registry() {
  "$folder/wine" reg add "HKCU\\Software\\$1" /v "$2" /d "$3" /f > /dev/null
}

prepare_wine() {
  "$folder/wine" wineboot --init > /dev/null
  set_in_registry Wine Version win10
  # numpy needs functions for complex numbers that only conda's copy of the C runtime has.
  set_in_registry 'Wine\DllOverrides' ucrtbase native,builtin

  # Libraries written in Rust get random bytes from a DLL that Wine 8 lacks.
  # This one has no code, and forwards the call to an older function.
  printf '%s\n' "LIBRARY bcryptprimitives.dll" EXPORTS \
    "ProcessPrng = advapi32.SystemFunction036" > "$folder/random.def"
  x86_64-w64-mingw32-as /dev/null -o "$folder/nothing.o"
  x86_64-w64-mingw32-ld --shared --entry 0 "$folder/nothing.o" "$folder/random.def" \
    -o "$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll"
}

if [ ! -e "$folder/ready" ]; then
  rm -rf "$folder/cpython"
  micromamba create --yes --quiet --no-pyc --platform win-64 --prefix "$folder/cpython" \
    --override-channels --channel conda-forge "python=$version"
  prepare_wine
  touch "$folder/ready"
fi

"$folder/wine" "$folder/cpython/python.exe" -m venv --clear --without-pip "$environment"
libraries=$environment/Lib/site-packages
"${UV:-uv}" pip install --quiet --target "$libraries" --only-binary :all: \
  --python-platform windows --python-version "$version" "$wheel" pip "${packages[@]}"
mv "$libraries/etc" "$libraries/share" "$environment"  # Jupyter's settings and extensions
# Windows' own pip installs the course again, because only it can make uqcourse.exe.
"$folder/python" -m pip install --quiet --no-index --no-deps --force-reinstall "Z:$wheel"
