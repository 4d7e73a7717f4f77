# Which predictor and which backend win on a folder of images?
#
#     make -j4 -f backends.mk IMAGES=folder
#
# Each PNG and Netpbm image becomes a tile stream in three ways, the arms: its samples, its MED
# residuals, and its samples less those of the pixel before in the stream. Each stream goes through
# each backend and back. Without IMAGES it studies ten synthetic images. A second run measures only
# what has changed. The tables stay in $(OUT):
#
#     costs.tsv     every stream under every backend
#     winners.tsv   the best backend of each stream, against the baseline
#     best.tsv      the best arm and backend of each image, against its literal baseline
#     wins.tsv      how many streams each backend won

OUT = backends.out
ARMS = literal med delta
BACKENDS = study
BASELINE = zlib-9
TILE = 16

# Each arm writes the stream of the image $1.
stream_literal = tilestream --bare -t $(TILE) -m literal $1
stream_med = tilestream --bare -t $(TILE) -m med $1
stream_delta = $(stream_literal) | medpred --delta "$$($(pixel_bytes))"

# The bytes of a pixel, from the channels and the maxval in a tile stream's header.
pixel_bytes = { tilestream $1 2>/dev/null || :; } | od -An -tu1 -N8 | \
	awk '{ size = $$6 * ($$8 ? 2 : 1) } END { print size ? size : 1 }'

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
MAKEFLAGS += --silent --no-builtin-rules
.SECONDARY:
.PHONY: report FORCE

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
here := $(dir $(lastword $(MAKEFILE_LIST)))
export PATH := $(PATH):$(here)../../build/bin:$(here)../../../bin
unexport IMAGES
export FOLDER := $(or $(value IMAGES),$(OUT)/synthetic)
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif

# A table gets its name only when it is complete.
save = trap 'rm -f $@.part' EXIT; { $1; } >$@.part; mv $@.part $@

report: $(OUT)/winners.tsv $(OUT)/best.tsv $(OUT)/wins.tsv
	$(if $(value IMAGES),,echo 'Synthetic images; IMAGES=folder studies your own.'; echo)
	echo 'The winner of each stream, against $(BASELINE):'
	cut -f 1,2,4-6,13- $(OUT)/winners.tsv | $(align)
	echo 'The best stream of each image, against its $(firstword $(ARMS)) stream under $(BASELINE):'
	cut -f 1,2,4-6,13- $(OUT)/best.tsv | $(align)
	echo 'Wins by backend (the first listed wins a tie):'
	$(align) <$(OUT)/wins.tsv
	echo "All $$(grep -c 'ok$$' $(OUT)/costs.tsv) round trips were exact. The tables are in $(OUT)."

align = awk -F '\t' '{ gsub(/[\001-\010\013-\037\177]/, "?"); row[NR] = $$0; \
	for (i = 1; i <= NF; i++) if (length($$i) > width[i]) width[i] = length($$i) } \
	END { for (r = 1; r <= NR; r++) { n = split(row[r], cell); \
	for (i = 1; i <= n; i++) printf i == 1 ? "%-" width[i] "s" : "  %" width[i] "s", cell[i]; \
	print "" }; print "" }'

KINDS = gradient noise repeat solid screenshot blob blocks document plaid poster
$(OUT)/synthetic/%.ppm:
	mkdir -p $(@D); $(call save,bytecost-sample $*)

# Make cannot handle every file name, so each image gets a link with a plain one. That depends on
# the file and the settings, and the list of links changes only when they do.
-include $(OUT)/files.mk
$(OUT)/files.mk: $(if $(MAKE_RESTARTS),,FORCE) | $(if $(value IMAGES),,$(KINDS:%=$(OUT)/synthetic/%.ppm))
	mkdir -p $(OUT)/links; trap 'rm -f $@.part' EXIT; \
	[[ $$FOLDER = /* ]] || FOLDER=$$PWD/$$FOLDER; \
	[ -f "$$FOLDER" ] || set -- ! -name '.*' \( -iname '*.png' -o -iname '*.p[abgnp]m' \); \
	find -L "$$FOLDER" -maxdepth 1 -type f "$$@" -print0 | LC_ALL=C sort -z | \
	while IFS= read -rd '' path; do \
		id=$$({ echo "$$path $(BACKENDS) $(BASELINE) $(TILE)"; ls -lnL "$$path"; } | sha256sum | cut -c-16); \
		ln -sfn "$$path" $(OUT)/links/$$id; printf %s "$${path##*/}" >$(OUT)/links/$$id.name; \
		echo "IDS += $$id # $(ARMS)"; \
	done >$@.part; \
	[ -s $@.part ] || { echo "backends.mk: $$FOLDER has no PNG or Netpbm images" >&2; exit 1; }; \
	cmp -s $@.part $@ || mv $@.part $@

# The image is read under its own name, so that a message about it shows that name.
define arm_rule
$(OUT)/links/%.$1: $(OUT)/links/%
	$$(call save,$$(call stream_$1,"$$$$(readlink $$<)") | \
		becost -b $(BASELINE) -b $(BACKENDS) -n "$$$$(cat $$<.name)" -L arm=$1)
endef
$(foreach arm,$(ARMS),$(eval $(call arm_rule,$(arm))))

$(OUT)/costs.tsv: $(foreach id,$(IDS),$(ARMS:%=$(OUT)/links/$(id).%)) $(OUT)/files.mk
	$(call save,while read -r _ _ id _; do cat $(ARMS:%=$(OUT)/links/$$id.%); done <$(OUT)/files.mk | \
		awk 'NR == 1 { header = $$0 } NR == 1 || $$0 != header')

$(OUT)/winners.tsv: $(OUT)/costs.tsv
	$(call save,pickmin -B $(BASELINE) $<)

$(OUT)/best.tsv: $(OUT)/costs.tsv
	$(call save,pickmin -g name -B arm=$(firstword $(ARMS)) -B $(BASELINE) $<)

$(OUT)/wins.tsv: $(OUT)/costs.tsv
	$(call save,pickmin --wins $<)
