# Which predictor and which backend win on a folder of images?
#
#     make -j4 -f backends.mk IMAGES=folder [HELDOUT=folder] [stage1 | stage2 | gate]
#
# Without IMAGES it studies ten synthetic images. A second run measures only what has changed.
#
# Stage 1 makes each PNG and Netpbm image into a tile stream in several ways, the arms, and sends
# each stream through each backend and back. Stage 2 lets each backend choose the modes, and takes
# several times as long. The gate runs if there is a HELDOUT folder: it fails, and so does make, if
# the candidate ever loses to the baseline there. The tables stay in $(OUT):
#
#     costs.tsv      every stream under every backend
#     winners.tsv    the best backend of each stream, against the baseline
#     best.tsv       the best arm and backend of each image, against its literal baseline
#     wins.tsv       how many streams each backend won, without and with its dictionary
#     decoders.tsv   each backend's total size, decoding time and memory, and the Pareto set
#     selected.tsv   each image with the modes that each backend chose
#     layouts.tsv    its residuals interleaved and planar
#     coders.tsv     its residuals under our own coders

OUT = backends.out
ARMS = literal med geom delta
BACKENDS = study
BASELINE = zlib-9
TILE = 16
CHOOSERS = zlib-9 zstd-19 brotli-9 brotli-11 xz-6
SELECT = tile
CANDIDATE = zstd-19

# Each arm writes the stream of the image $1: its samples, its MED residuals, those or a reference
# to a flipped or turned tile, and its samples less those of the pixel before in the stream.
stream_literal = tilestream --bare -t $(TILE) -m literal $1
stream_med = tilestream --bare -t $(TILE) -m med $1
stream_geom = tilestream --bare -t $(TILE) -m med,geom --select tile -b $(BASELINE) $1
stream_delta = $(stream_literal) | medpred --delta "$$($(pixel_bytes))"

# The bytes of a pixel, from the channels and the maxval in a tile stream's header.
pixel_bytes = { tilestream $1 2>/dev/null || :; } | od -An -tu1 -N8 | \
	awk '{ size = $$6 * ($$8 ? 2 : 1) } END { print size ? size : 1 }'

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
MAKEFLAGS += --silent --no-builtin-rules
.SECONDARY:
.PHONY: all stage1 stage2 gate FORCE

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
this := $(lastword $(MAKEFILE_LIST))
here := $(dir $(this))
export PATH := $(PATH):$(here)../../build/bin:$(here)../../../bin
unexport IMAGES HELDOUT
export HELDOUT_FOLDER := $(value HELDOUT)
export FOLDER := $(or $(value IMAGES),$(OUT)/synthetic)
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif

# A table gets its name only when it is complete.
save = trap 'rm -f $@.part' EXIT; { $1; } >$@.part; mv $@.part $@
one_header = awk 'NR == 1 { header = $$0 } NR == 1 || $$0 != header'
comma = ,

STAGE1 = $(OUT)/winners.tsv $(OUT)/best.tsv $(OUT)/wins.tsv $(OUT)/decoders.tsv
STAGE2 = $(OUT)/selected.tsv $(OUT)/layouts.tsv $(OUT)/coders.tsv

# The reports are one recipe, so that -j cannot mix them.
all: $(STAGE1) $(STAGE2) $(if $(value HELDOUT),$(OUT)/heldout/costs.tsv)
	$(report_stage1)
	$(report_stage2)
	$(if $(value HELDOUT),$(report_gate),echo 'The gate was not run; HELDOUT=folder runs it.')
stage1: $(STAGE1)
	$(report_stage1)
stage2: $(STAGE2)
	$(report_stage2)
gate: $(OUT)/heldout/costs.tsv
	$(report_gate)

define report_stage1
	$(if $(value IMAGES),,echo 'Synthetic images; IMAGES=folder studies your own.'; echo)
	echo 'The winner of each stream, against $(BASELINE):'
	cut -f 1,2,4-6,13- $(OUT)/winners.tsv | $(align)
	echo 'The best stream of each image, against its $(firstword $(ARMS)) stream under $(BASELINE):'
	cut -f 1,2,4-6,13- $(OUT)/best.tsv | $(align)
	echo 'Wins by backend (the first listed wins a tie):'
	$(align) <$(OUT)/wins.tsv
	echo 'Decoders, over all streams; none beats those of the Pareto set on both size and that cost:'
	$(align) <$(OUT)/decoders.tsv
	echo "All $$(grep -c 'ok$$' $(OUT)/costs.tsv) round trips were exact. The tables are in $(OUT)."
endef

define report_stage2
	echo; echo 'Packed sizes with the modes that each backend chose (--select $(SELECT)); * is the best:'
	$(call matrix,packed,*) <$(OUT)/selected.tsv | $(align)
	echo 'Tiles in each mode, by the backend that chose:'
	awk -F '\t' -v OFS='\t' '!($$2 in seen) { seen[$$2]; order[++n] = $$2 } { for (i = 3; i <= 8; i++) sum[$$2, i] = NR == 1 ? $$i : sum[$$2, i] + $$i } \
		END { for (r = 1; r <= n; r++) { line = order[r]; for (i = 3; i <= 8; i++) line = line OFS sum[order[r], i]; print line } }' \
		$(OUT)/selected.tsv | $(align)
	echo 'Planar residuals against interleaved ones, in percent:'
	pickmin -g name,backend -B layout=interleaved --where layout=planar $(OUT)/layouts.tsv | $(call matrix,change_pct) | $(align)
	echo 'Residuals under our own coders; * is the best:'
	$(call matrix,packed,*) <$(OUT)/coders.tsv | $(align)
endef

# The candidate has lost where the baseline is ahead of it.
define report_gate
	pickmin -B $(CANDIDATE) --where backend=$(BASELINE) $(OUT)/heldout/costs.tsv | awk -F '\t' 'NR > 1 && $$6 < $$13 { \
		losses++; gsub(/[\001-\037\177]/, "?", $$1); print "$(CANDIDATE) loses on " $$1 ", " $$2 ": " $$13 " bytes against " $$6 } \
		END { print "The gate " (losses ? "fails" : "passes") ": $(CANDIDATE) loses to $(BASELINE) on " losses + 0 " of " NR - 1 \
		" held-out streams."; exit losses > 0 }'
endef

# $(call matrix,COLUMN,MARK): that column by name and backend, with the mark on each row's least.
matrix = awk -F '\t' -v mark='$2' 'NR == 1 { for (i = 1; i <= NF; i++) at[$$i] = i; next } \
	{ backend = $$at["backend"]; value = cell[$$1, backend] = $$at["$1"] } \
	!($$1 in least) { names[++rows] = $$1; least[$$1] = value } value < least[$$1] { least[$$1] = value } \
	!(backend in known) { known[backend]; backends[++columns] = backend } \
	END { for (r = 0; r <= rows; r++) { line = r ? names[r] : "name"; for (c = 1; c <= columns; c++) { \
	value = cell[names[r], backends[c]]; line = line "\t" (!r ? backends[c] : (value == least[names[r]] ? mark : "") value) }; print line } }'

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
		id=$$({ echo "$$path $(BACKENDS) $(BASELINE) $(TILE) $(CHOOSERS) $(SELECT)"; ls -lnL "$$path"; } | sha256sum | cut -c-16); \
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
	$(call save,while read -r _ _ id _; do cat $(ARMS:%=$(OUT)/links/$$id.%); done <$(OUT)/files.mk | $(one_header))

$(OUT)/winners.tsv: $(OUT)/costs.tsv
	$(call save,pickmin -B $(BASELINE) $<)

$(OUT)/best.tsv: $(OUT)/costs.tsv
	$(call save,pickmin -g name -B arm=$(firstword $(ARMS)) -B $(BASELINE) $<)

# brotli's decoder has to ship a dictionary. A single stream would have to pay for all of it.
$(OUT)/wins.tsv: $(OUT)/costs.tsv
	$(call save,awk -F '\t' -v OFS='\t' 'NR == FNR { charged[$$1] = $$2; next } { print $$0$(comma) FNR == 1 ? "with_dictionary" : charged[$$1] }' \
		<(pickmin --wins --plus dict_bytes $<) <(pickmin --wins $<))

totals = awk -F '\t' 'NR > 1 { if (!($$5 in packed)) order[++n] = $$5; packed[$$5] += $$6; ms[$$5] += $$9; if ($$10 > most[$$5]) most[$$5] = $$10 } \
	END { print "backend\tpacked\tdec_ms\tdec_mem"; for (i = 1; i <= n; i++) \
	printf "%s\t%.0f\t%.2f\t%.0f\n", order[i], packed[order[i]], ms[order[i]], most[order[i]] }' $(OUT)/costs.tsv
mark_pareto = awk -F '\t' -v OFS='\t' 'FILENAME != "-" { sets[$$2] = sets[$$2] (sets[$$2] ? "," : "") $$1; next } \
	{ print $$0, FNR == 1 ? "pareto" : $$1 in sets ? sets[$$1] : "-" }'
$(OUT)/decoders.tsv: $(OUT)/costs.tsv
	$(call save,$(totals) | $(mark_pareto) <(for cost in dec_ms dec_mem; do $(totals) | pickmin -N --pareto $$cost -L cost=$$cost; done) -)

picture = -t $(TILE) "$$(readlink $<)"
name = -n "$$(cat $<.name)"

$(OUT)/links/%.selected: $(OUT)/links/%
	$(call save,for backend in $(CHOOSERS); do \
		tilestream -s --bare -m literal -m med -m ref -m geom --select $(SELECT) -b $$backend $(name) $(picture); done)

$(OUT)/links/%.layouts: $(OUT)/links/%
	$(call save,tilestream --bare $(picture) | becost $(CHOOSERS:%=-b %) $(name) -L layout=interleaved; \
		tilestream --bare --planar $(picture) | becost $(CHOOSERS:%=-b %) $(name) -L layout=planar)

$(OUT)/links/%.coders: $(OUT)/links/%
	$(call save,tilestream $(picture) | becost -b $(BASELINE) -b rice -b order0 -b order1 -b mix $(name))

$(STAGE2): $(OUT)/%.tsv: $(foreach id,$(IDS),$(OUT)/links/$(id).%) $(OUT)/files.mk
	$(call save,while read -r _ _ id _; do cat $(OUT)/links/$$id.$*; done <$(OUT)/files.mk | $(one_header))

ifneq ($(value HELDOUT),)
$(OUT)/heldout/costs.tsv: FORCE
	env -u HELDOUT MAKEFLAGS= $(MAKE) --no-print-directory -f $(this) $@ OUT=$(@D) IMAGES="$$HELDOUT_FOLDER" \
		ARMS='literal med' BACKENDS=$(CANDIDATE) BASELINE=$(BASELINE) TILE=$(TILE)
else
$(OUT)/heldout/costs.tsv: FORCE
	echo 'backends.mk: the gate needs HELDOUT=folder' >&2; exit 1
endif
