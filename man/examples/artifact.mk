# What is each artifact in a folder made of?
#
#     make -j4 -f artifact.mk FILES=folder
#
# Without FILES it studies a synthetic sample. A second run measures only what has changed.
# The tables stay in $(OUT):
#
#     ratios.tsv    the deflate ratio of each file
#     summary.tsv   its entropy percentiles and low windows
#     typical.tsv   the byte lanes of its lowest, typical low, typical high and highest windows
#     classes.tsv   its bytes by class, each with its lever
#     parts.tsv     the deflate ratio of each tensor, member or section, or its own if it is compressed

OUT = artifact.out
WINDOW = 64K
LOW = 6.5
DTYPE = f16

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
MAKEFLAGS += --silent --no-builtin-rules
.SECONDARY:
.PHONY: report FORCE

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
here := $(dir $(lastword $(MAKEFILE_LIST)))
export PATH := $(PATH):$(here)../../build/bin:$(here)../../../bin
unexport FILES
export FOLDER := $(or $(value FILES),$(OUT)/synthetic)
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif

# A table gets its name only when it is complete.
save = trap 'rm -f $@.part' EXIT; { $1; } >$@.part; mv $@.part $@
name = "$$(cat $(OUT)/links/$*.name)"
file_path = "$$(readlink $(OUT)/links/$*)"

report: $(OUT)/ratios.tsv $(OUT)/summary.tsv $(OUT)/typical.tsv $(OUT)/classes.tsv $(OUT)/parts.tsv
	$(if $(value FILES),,echo 'A synthetic artifact; FILES=folder studies your own.'; echo)
	tabfmt -c name,unpacked,packed,ratio_pct $(OUT)/ratios.tsv; echo
	tabfmt -c name,windows,p10,p50,p90,mean,low,low_from,low_to $(OUT)/summary.tsv; echo
	tabfmt -c name,kind,window,entropy,zero_pct,hi_entropy,lo_entropy,floor_pct $(OUT)/typical.tsv; echo
	tabfmt $(OUT)/classes.tsv; echo
	pickmin -g name --largest --top 3 -k unpacked $(OUT)/parts.tsv | tabfmt -c name,part,method,dtype,unpacked,packed,ratio_pct
	echo; echo 'The tables are in $(OUT).'

# Make cannot handle every file name, so each file gets a link with a plain one. That depends on
# the file's content and the settings, and the list of links changes only when they do.
-include $(OUT)/files.mk
$(OUT)/files.mk: $(if $(MAKE_RESTARTS),,FORCE) | $(if $(value FILES),,$(OUT)/synthetic/artifact.bin)
	mkdir -p $(OUT)/links; trap 'rm -f $@.part' EXIT; \
	[[ $$FOLDER = /* ]] || FOLDER=$$PWD/$$FOLDER; \
	find -L "$$FOLDER" -maxdepth 1 -type f ! -name '.*' -print0 | LC_ALL=C sort -z | \
	while IFS= read -rd '' path; do \
		id=$$({ echo "$$path $(WINDOW) $(LOW) $(DTYPE)"; cksum <"$$path"; } | sha256sum | cut -c-16); \
		ln -sfn "$$path" $(OUT)/links/$$id; printf %s "$${path##*/}" >$(OUT)/links/$$id.name; \
		echo "IDS += $$id"; \
	done >$@.part; \
	[ -s $@.part ] || { echo "artifact.mk: $$FOLDER has no files" >&2; exit 1; }; \
	cmp -s $@.part $@ || mv $@.part $@

$(OUT)/synthetic/artifact.bin:
	mkdir -p $(@D); $(call save,bytecost-sample artifact)

$(OUT)/links/%.ratios: $(OUT)/links/%
	$(call save,deflratio -n $(name) $(file_path))

$(OUT)/links/%.summary: $(OUT)/links/%
	$(call save,winent -s -w $(WINDOW) --low $(LOW) -n $(name) $(file_path))

$(OUT)/links/%.classes: $(OUT)/links/%
	$(call save,winclass -s -w $(WINDOW) -n $(name) $(file_path))

# Full windows only, unless the file is shorter than one.
$(OUT)/links/%.windows: $(OUT)/links/%
	$(call save,full=$$(winent -w $(WINDOW) --length $(WINDOW) $(file_path) | tabfmt --tsv -N -c bytes); \
		winent -w $(WINDOW) $(file_path) | tabfmt --tsv --where "bytes>=$${full:-0}")

lanes = pickmin -k entropy -L kind=$1 $2 $< | fp16split $3 -t $(DTYPE) -n $(name) -r -
$(OUT)/links/%.typical: $(OUT)/links/%.windows
	$(call save,$(call lanes,lowest,,); \
		$(call lanes,'typical low',--median --where 'entropy<$(LOW)',-N); \
		$(call lanes,'typical high',--median --where 'entropy>=$(LOW)',-N); \
		$(call lanes,highest,--largest,-N))

# A file that is not a container is one leaf, and has no parts. A damaged one is an error.
$(OUT)/links/%.listing: $(OUT)/links/%
	$(call save,whole=$$(partls -R --depth 1 $(file_path) | tabfmt --tsv -N -c part --where 'part=(whole)'); \
		if [[ $$whole ]]; then echo $(LISTED) | tr ' ' '\t'; else partls -n $(name) $(file_path); fi)

LISTED = name part offset bytes unpacked packed ratio_pct method dtype shape
PART_COLUMNS = name,part,method,dtype,shape,offset,bytes,unpacked,packed,ratio_pct
$(OUT)/links/%.parts: $(OUT)/links/%.listing
	$(call save,tabfmt --tsv --where method=store $< | deflratio -n $(name) -r - $(file_path) | tabfmt --tsv -c $(PART_COLUMNS); \
		tabfmt --tsv -N --where 'method!=store' -c $(PART_COLUMNS) $<)

TABLES = $(OUT)/ratios.tsv $(OUT)/summary.tsv $(OUT)/typical.tsv $(OUT)/classes.tsv $(OUT)/parts.tsv
$(TABLES): $(OUT)/%.tsv: $(foreach id,$(IDS),$(OUT)/links/$(id).%) $(OUT)/files.mk
	$(call save,while read -r _ _ id; do cat $(OUT)/links/$$id.$*; done <$(OUT)/files.mk | tabfmt --tsv)
