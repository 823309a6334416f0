# The prompt comes on stdin, and names the folders to count.
for folder in $(cat); do
  git grep --untracked -c "" -- "$folder" | awk -F: -v folder="$folder" '{ lines += $NF } END { print folder ": " NR " files, " lines + 0 " lines" }'
  sleep 1
done
