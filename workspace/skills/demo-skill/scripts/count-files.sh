#!/bin/sh
# Counts the files under a folder by extension, most common first.
set -eu
find "${1:-.}" -type f -not -path '*/.git/*' |
    sed -e 's|.*/||' -e 's|^[^.]*$|.(none)|' -e 's|.*\.||' | sort | uniq -c | sort -rn
