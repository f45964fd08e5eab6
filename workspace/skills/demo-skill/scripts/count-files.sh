#!/bin/sh
# count-files.sh FOLDER [OUTPUT]: counts the files under a folder by extension, most common first.
set -eu
table=$(find "${1:-.}" -type f -not -path '*/.git/*' |
    sed -e 's|.*/||' -e 's|^[^.]*$|.(none)|' -e 's|.*\.||' | sort | uniq -c | sort -rn)
if [ $# -gt 1 ]; then
    printf '%s\n' "$table" >"$2"
fi
printf '%s\n' "$table"
