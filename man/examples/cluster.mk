# One measure, spread over several machines by GNU parallel.
#
#     make -f cluster.mk HOSTS=node1,node2,: FILES=folder MEASURE='winclass -s'
#     make -f cluster.mk HOSTS=node1,node2 FILES=huge.bin MEASURE='deflratio -w 1M'
#
# A folder is spread file by file, and one file in shards. Either way $(OUT)/table.tsv is exactly
# what one run of MEASURE prints for that file, or for the folder's files in the order of their
# names' bytes. A job that fails is tried on another host. If some still fail, or make is
# interrupted, run it again: only the jobs that $(OUT)/run-*/joblog does not have as done are run.
#
# HOSTS     what parallel's --sshlogin takes; ":" is this machine, and "8/node1" gives node1 8 jobs
# JOBS      how many jobs each of the other hosts runs at once
# MEASURE   one tool that writes a table, with its options
# SHARD     the bytes in a shard, a multiple of the measure's window
# BIN       where the hosts have the tools, if that is not on their PATH
# TRANSFER  "yes" copies each of a folder's files to its host with rsync, and removes the copy.
#           Otherwise every host must see the files under the same path.

HOSTS = :
MEASURE = winent
SHARD = 256M
BIN =
TRANSFER = no
JOBS = 2
TRIES = 3
SSH = ssh
OUT = cluster.out

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
.ONESHELL:
MAKEFLAGS += --silent --no-builtin-rules
.PHONY: table

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
here := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
export PATH := $(PATH):$(here)/../../build/bin:$(here)/../../../bin
unexport FILES MEASURE HOSTS BIN
export INPUT := $(value FILES)
export COMMAND := $(value MEASURE)
export LOGINS := $(value HOSTS)
export TOOLS := $(value BIN)
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif

# A host that has gone silent must fail, or its jobs would never be tried elsewhere.
export PARALLEL_SSH = $(SSH) -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=5

# A job is four fields, each ending in NUL: the name, the path, and the extent.
define list_files
find -L "$$path" -mindepth 1 -maxdepth 1 -type f ! -name '.*' -print0 | LC_ALL=C sort -z |
    while IFS= read -rd '' file; do printf '%s\0' "$${INPUT%/}/$${file##*/}" "$$path/$${file##*/}" 0 0; done
endef

# find and stat differ between systems here, and parallel needs Perl anyway.
sizes_and_times = perl -MTime::HiRes=stat -le 'print join " ", (stat $$_)[7, 9], $$_ for @ARGV'

# Shards add up only if each has whole windows, so the two bytes around a cut must lie in two.
define list_shards
shard=$$(winent -N --skip '$(SHARD)' -s </dev/null | cut -f 2)
((shard > 0)) || stop 'SHARD must not be 0'
truncate -s $$((shard + 1)) $(OUT)/probe
rows() { bash -c "$${COMMAND/--full/} --skip $$((shard - 1)) --length $$1 $(OUT)/probe" | { grep -cv $$'^name\t' || :; }; }
one=$$(rows 1)
two=$$(rows 2)
[[ $$one -gt 0 && $$two -eq $$((2 * one)) && $$COMMAND != *--merge* ]] ||
    stop 'to be sharded, MEASURE must give one row per window, and SHARD be a multiple of the window'
size=$$(wc -c <"$$path")
for ((skip = 0; skip == 0 || skip < size; skip += shard)); do
    printf '%s\0' "$$INPUT" "$$path" $$skip $$shard
done
endef

table:
	stop() { echo "cluster.mk: $$1" >&2; exit 1; }
	command -v parallel >/dev/null || stop 'GNU parallel is not installed'
	[[ -e $$INPUT ]] || stop "FILES must name a folder or a file$${INPUT:+, and there is no $$INPUT}"
	[[ $$COMMAND != *' | '* ]] || stop 'MEASURE must be one tool, not a pipeline'
	[[ $$INPUT = /* ]] && path=$$INPUT || path=$$PWD/$$INPUT
	mkdir -p $(OUT)
	rm -f $(OUT)/table.tsv
	trap 'rm -f $(OUT)/probe $(OUT)/jobs $(OUT)/table.part' EXIT
	job="$${TOOLS:+$$(printf %q "$$TOOLS")/}$$COMMAND -n {1}" options=() failed=
	if [[ -d $$path ]]; then
	    $(list_files) >$(OUT)/jobs
	    [[ -s $(OUT)/jobs ]] || stop "$$INPUT has no files"
	else
	    [[ '$(TRANSFER)' != yes ]] || stop 'shards are not transferred; put the file where every host sees it'
	    { $(list_shards); } >$(OUT)/jobs
	    job+=' --skip {3} --length {4}'
	fi
	count=$$(($$(tr -cd '\0' <$(OUT)/jobs | wc -c) / 4))

	# The log knows jobs only by their numbers, so a change of the files or the measure starts anew.
	run=$(OUT)/run-$$({ echo "$$COMMAND"; cat $(OUT)/jobs
	    find -L "$$path" -maxdepth 1 -type f -exec $(sizes_and_times) {} + | LC_ALL=C sort; } | sha256sum | cut -c-16)
	mkdir -p $$run/links

	# Only links under a work folder are transferred, so that cleaning up can never reach an original.
	if [[ '$(TRANSFER)' = yes ]]; then
	    for ((number = 1; number <= count; number++)); do
	        read -rd '' _; IFS= read -rd '' file; read -rd '' _; read -rd '' _
	        ln -sfn "$$file" $$run/links/$$number
	    done <$(OUT)/jobs
	    options=(--workdir ... --transferfile "$$run/links/./{#}" --rsync-opts -rLzR --cleanup)
	    job+=' ./{#}'
	else
	    job+=' {2}'
	fi
	# To parallel, 8/node1 says that node1 has 8 CPUs. So then every host gets a count, and one job per CPU.
	jobs='$(JOBS)'
	if [[ ,$$LOGINS =~ [,/][0-9]+/ && $$jobs =~ ^[1-9][0-9]*$$ ]]; then
	    LOGINS=$$(tr , '\n' <<<"$$LOGINS" | sed -E "\,^(@|\.\.|[0-9]+/),! s,^,$$jobs/," | paste -sd ,) jobs=100%
	fi
	parallel --plain --null -N 4 --sshlogin "$$LOGINS" --jobs $$jobs --retries $(TRIES) "$${options[@]}" \
	    --joblog $$run/joblog --resume-failed --results "$$run/{#}" "$$job" <$(OUT)/jobs >/dev/null ||
	    failed=yes
	find $$run -name '*.err' -exec cat {} + | sort -u >&2
	[[ -z $$failed ]] || stop "some jobs have failed; see $$run/joblog, and run make again to go on"
	# Each job has the header, unless MEASURE has -N.
	header=$$(sed -n $$'1 { /^name\t/p; q; }' $$run/1)
	for ((number = 1; number <= count; number++)); do
	    [[ $$number -gt 1 && -n $$header && $$(head -n 1 $$run/$$number) = "$$header" ]] && first=2 || first=1
	    tail -n +$$first $$run/$$number
	done >$(OUT)/table.part
	mv $(OUT)/table.part $(OUT)/table.tsv
	echo "$(OUT)/table.tsv has the rows of $$count jobs."
