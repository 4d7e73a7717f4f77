# Which predictor, which backend and which codec win on a folder of images?
#
#     make -j4 -f backends.mk IMAGES=folder [CODECS=table] [STREAM_CODECS=table] [HELDOUT=folder] \
#         [stage1 | stage2 | codecs | gate]
#
# Without IMAGES it studies ten synthetic images. A second run measures only what has changed.
#
# Stage 1 makes each PNG and Netpbm image into a tile stream in several ways, the arms, and sends
# each stream through each backend and back. Stage 2 lets each backend choose the modes, and takes
# several times as long. CODECS is a table of commands for becost, which get the images themselves,
# as Netpbm; an image's class is its name up to a dash. STREAM_CODECS is such a table too, for
# coders of your own: they get the tile streams, and join the backends in stage 1, layouts.tsv and
# coders.tsv. Only the streams of coders.tsv have a header; bytecost-formats(5) has their format.
#
# The gate runs if there is a HELDOUT folder: it fails, and so does make, if CANDIDATE ever loses to
# BASELINE there. Either may be a command of those tables. One of STREAM_CODECS is judged on the
# streams, where zlib-9 stands in for a BASELINE that takes only images.
# The tables stay in $(OUT):
#
#     costs.tsv      every stream under every backend
#     winners.tsv    the best backend of each stream, against the baseline
#     best.tsv       the best arm and backend of each image, against its literal baseline
#     wins.tsv       how many streams each backend won, without and with its dictionary
#     decoders.tsv   each backend's total size, decoding time and memory, and the Pareto set
#     selected.tsv   each image with the modes that each backend chose
#     layouts.tsv    its residuals interleaved and planar
#     coders.tsv     its residuals under our own coders
#     images.tsv     each image under each codec
#     summary.tsv    each codec by class: bits per pixel, size against the baseline, and MB/s
#     pareto.svg     bits per pixel against decoding speed
#
# What it finds on the 80 streams of the test corpus, which has five each of photographs,
# screenshots, documents and tile maps (zlib 1.2.13, zstd 1.5.4, brotli 1.0.9, xz 5.4.1):
#
#   - No backend dominates. xz-9e wins 35 streams, zstd-22-ldm 18, brotli-11 17 and xz-6 10. Charged
#     for its dictionary, brotli wins none.
#   - zstd can lose to zlib-9: zstd-3 does on 33 streams, by up to 129%, and zstd-19 on none. On the
#     synthetic gradient zstd-19 loses by 6%.
#   - Prediction is the largest lever only on photographs. On four of them the best arm saves 26 to
#     51% under zlib-9, and the best backend 20 to 26% on the samples. On the other 16 images the
#     backend saves more, 20 to 79%, and on 12 of those no arm beats the samples.
#   - The choice of mode depends on the backend. Of 33,125 tiles, zlib-9 makes 4,223 references and
#     brotli-9 5,819.
#   - So does the layout. Under zstd-19, planar residuals are from 35% smaller to 122% larger. One
#     document is 29% smaller under zstd-19, and 111% larger under zlib-9.
#   - Per-symbol coders lose where tiles repeat. order1 takes 3 to 10 times the bytes of zlib-9 on
#     the tile maps, and beats it on four of the five photographs.
#   - xz decodes slowest: over three times as long as zlib-9 or brotli-11, and seven times zstd-19.

OUT = backends.out
ARMS = literal med geom delta
BACKENDS = study
BASELINE = zlib-9
TILE = 16
CHOOSERS = zlib-9 zstd-19 brotli-9 brotli-11 xz-6
SELECT = tile
CANDIDATE = zstd-19
REPEAT = 1
# The codecs to try, with commas between; by default all that are installed.
ONLY =

# Each arm writes the stream of the image $1: its samples, its MED residuals, those or a reference
# to a flipped or turned tile, and its samples less those of the pixel before in the stream.
stream_literal = tilestream --bare -t $(TILE) -m literal $1
stream_med = tilestream --bare -t $(TILE) -m med $1
stream_geom = tilestream --bare -t $(TILE) -m med,geom --select tile -b $(geom_chooser) $1
stream_delta = read -r channels _ deep < <(od -An -tu1 -j5 -N3 $<.header); $(stream_literal) | medpred --delta $$((channels * (deep ? 2 : 1)))

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
MAKEFLAGS += --silent --no-builtin-rules
.SECONDARY:
.PHONY: all stage1 stage2 codecs gate FORCE

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
this := $(lastword $(MAKEFILE_LIST))
here := $(dir $(this))
export PATH := $(PATH):$(here)../../build/bin:$(here)../../../bin
unexport IMAGES HELDOUT CODECS STREAM_CODECS
export HELDOUT_FOLDER := $(value HELDOUT)
export FOLDER := $(or $(value IMAGES),$(OUT)/synthetic)
export COMMANDS := $(value CODECS)
export STREAM_COMMANDS := $(value STREAM_CODECS)
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif

# A table gets its name only when it is complete.
save = trap 'rm -f $@.part' EXIT; { $1; } >$@.part; mv $@.part $@
each_image = while read -r _ _ id _; do cat $(1:%=$(OUT)/links/$$id.%); done <$(OUT)/files.mk | tabfmt --tsv
commands_of = becost --list --codecs $1 | tabfmt --tsv -N -c backend --where library=command | paste -sd ,

# $(shell) does not get the exported variables.
stream_table := $(if $(STREAM_COMMANDS),'$(subst ','\'',$(STREAM_COMMANDS))')
export STREAM_NAMES := $(if $(stream_table),$(shell PATH="$(PATH)"; $(call commands_of,$(stream_table))))
stream_codecs = $(if $(stream_table),--codecs "$$STREAM_COMMANDS" $(if $(STREAM_NAMES),-b "$$STREAM_NAMES"))

# What a name stands for: a backend, a command for streams, or else one for images.
knows = $(shell PATH="$(PATH)"; becost --list -b $1 $2 >/dev/null 2>&1 && echo yes)
kind_of = $(if $(COMMANDS)$(stream_table),$(if $(call knows,$1),backend,$(if $(call knows,$1,$(if $(stream_table),--codecs $(stream_table))),stream,$(if $(COMMANDS),image))))
baseline_kind := $(call kind_of,$(BASELINE))
candidate_kind := $(call kind_of,$(CANDIDATE))
stream_baseline := $(if $(filter image,$(baseline_kind)),zlib-9,$(BASELINE))
geom_chooser := $(if $(filter image stream,$(baseline_kind)),zlib-9,$(BASELINE))
gated := $(if $(filter stream,$(candidate_kind)),costs,$(if $(filter image,$(candidate_kind) $(baseline_kind)),images,costs))
gate_baseline := $(if $(filter costs,$(gated)),$(stream_baseline),$(BASELINE))

STAGE1 = $(OUT)/winners.tsv $(OUT)/best.tsv $(OUT)/wins.tsv $(OUT)/decoders.tsv
STAGE2 = $(OUT)/selected.tsv $(OUT)/layouts.tsv $(OUT)/coders.tsv

# The reports are one recipe, so that -j cannot mix them.
all: $(STAGE1) $(STAGE2) $(if $(COMMANDS),$(OUT)/pareto.svg) $(if $(HELDOUT_FOLDER),$(OUT)/heldout/$(gated).tsv)
	$(report_stage1)
	$(report_stage2)
	$(if $(COMMANDS),$(report_codecs))
	$(if $(HELDOUT_FOLDER),$(report_gate),echo 'The gate was not run; HELDOUT=folder runs it.')
stage1: $(STAGE1)
	$(report_stage1)
stage2: $(STAGE2)
	$(report_stage2)
codecs: $(OUT)/pareto.svg
	$(report_codecs)
gate: $(OUT)/heldout/$(gated).tsv
	$(report_gate)

define report_stage1
	$(if $(value IMAGES),,echo 'Synthetic images; IMAGES=folder studies your own.'; echo)
	echo 'The winner of each stream, against $(stream_baseline):'
	tabfmt --exact -c name,arm,bytes,backend,packed,baseline,change_pct,ties $(OUT)/winners.tsv; echo
	echo 'The best stream of each image, against its $(firstword $(ARMS)) stream under $(stream_baseline):'
	tabfmt --exact -c name,arm,bytes,backend,packed,baseline,change_pct,ties $(OUT)/best.tsv; echo
	echo 'Wins by backend (the first listed wins a tie):'
	tabfmt $(OUT)/wins.tsv; echo
	echo 'Decoders, over all streams; none beats those of the Pareto set on both size and that cost:'
	tabfmt $(OUT)/decoders.tsv; echo
	count=$$(sumby $(OUT)/costs.tsv | tabfmt --tsv -N -c rows); echo "All $$count round trips were exact. The tables are in $(OUT)."
endef

define report_stage2
	echo; echo 'Packed sizes with the modes that each backend chose (--select $(SELECT)); * is the best:'
	tabfmt --exact --pivot name,backend,packed --mark-least $(OUT)/selected.tsv; echo
	echo 'Tiles in each mode, by the backend that chose:'
	sumby -g backend -k rows -c $(MODES) $(OUT)/selected.tsv | tabfmt --exact -c backend,$(MODES); echo
	echo 'Planar residuals against interleaved ones:'
	pickmin -g name,backend -B layout=interleaved --where layout=planar $(OUT)/layouts.tsv | tabfmt --pivot name,backend,change_pct; echo
	echo 'Residuals under our own coders; * is the best:'
	tabfmt --exact --pivot name,backend,packed --mark-least $(OUT)/coders.tsv; echo
endef
MODES = tiles,literal,med,ref,geom,selector_bytes

define report_codecs
	echo 'Size against $(BASELINE), as the geometric mean of each class:'
	tabfmt --pivot backend,class,against $(OUT)/summary.tsv; echo
	echo 'Over all images, with speeds in MB of Netpbm a second of CPU time:'
	$(overall) | tabfmt -c backend,bits_per_pixel,against,enc_mb_s,dec_mb_s; echo
	best=$$($(overall) | pickmin -g '' --largest -k dec_mb_s --pareto bits_per_pixel | tabfmt --tsv -N -c backend | paste -sd ' '); \
		echo "None beats these on both size and decoding speed: $$best"; echo
	$(pareto); echo
	! grep -q '	FAILED$$' $(OUT)/images.tsv || { echo 'backends.mk: a codec failed; see $(OUT)/images.tsv' >&2; exit 1; }
endef
overall = tabfmt --tsv --where 'class=(all)' $(OUT)/summary.tsv
pareto = $(overall) | entplot -x dec_mb_s -y bits_per_pixel -g backend --log x

# Each part is an image in one arm.
define report_gate
	tabfmt --tsv --where backend=$(gate_baseline) $(OUT)/heldout/$(gated).tsv >$(OUT)/heldout/baseline.tsv
	tabfmt --tsv --where backend=$(CANDIDATE) $(OUT)/heldout/$(gated).tsv | \
		sizediff -g name,arm -k packed --part-limit 0 $(OUT)/heldout/baseline.tsv - | tabfmt --exact -c part,old=$(gate_baseline),new=$(CANDIDATE),change || \
		{ echo 'The gate fails: $(CANDIDATE) loses to $(gate_baseline) on held-out images.'; exit 1; }
	echo 'The gate passes: $(CANDIDATE) never loses to $(gate_baseline) on the held-out images.'
endef

KINDS = gradient noise repeat solid screenshot blob blocks document plaid poster
$(OUT)/synthetic/%.ppm:
	mkdir -p $(@D); $(call save,bytecost-sample $*)

# A table of commands, and the programs and scripts that it names, so that a new build is measured.
fingerprint = { [ -z "$$$1" ] || { echo $1; cat -- "$$$1" && tr -s "[:space:]\"';" '\n' <"$$$1" | while read -r word; do \
	[[ $$word = *.py || $$word = *.sh ]] && [ -f "$$word" ] || word=$$(type -P -- "$$word") || continue; cksum <"$$word"; done; }; }

# Make cannot handle every file name, so each image gets a link with a plain one. That depends on
# the file's content and the settings, and the list of links changes only when they do.
-include $(OUT)/files.mk
$(OUT)/files.mk: $(if $(MAKE_RESTARTS),,FORCE) | $(if $(value IMAGES),,$(KINDS:%=$(OUT)/synthetic/%.ppm))
	mkdir -p $(OUT)/links; trap 'rm -f $@.part' EXIT; \
	[[ $$FOLDER = /* ]] || FOLDER=$$PWD/$$FOLDER; \
	[ -f "$$FOLDER" ] || set -- ! -name '.*' \( -iname '*.png' -o -iname '*.p[abgnp]m' \); \
	settings=$$(echo $(BACKENDS) $(BASELINE) $(TILE) $(CHOOSERS) $(SELECT) $(REPEAT) $(ONLY) && $(call fingerprint,COMMANDS) && $(call fingerprint,STREAM_COMMANDS)); \
	find -L "$$FOLDER" -maxdepth 1 -type f "$$@" -print0 | LC_ALL=C sort -z | \
	while IFS= read -rd '' path; do \
		id=$$({ echo "$$path $$settings"; cksum <"$$path"; } | sha256sum | cut -c-16); \
		ln -sfn "$$path" $(OUT)/links/$$id; printf %s "$${path##*/}" >$(OUT)/links/$$id.name; \
		echo "IDS += $$id # $(ARMS)"; \
	done >$@.part; \
	[ -s $@.part ] || { echo "backends.mk: $$FOLDER has no PNG or Netpbm images" >&2; exit 1; }; \
	cmp -s $@.part $@ || mv $@.part $@

# The image is read under its own name, so that a message about it shows that name.
image = "$$(readlink $<)"
name = -n "$$(cat $<.name)"

# A bare stream lacks the geometry that our own coders need.
$(OUT)/links/%.header: $(OUT)/links/%
	$(call save,tilestream -t $(TILE) -m literal $(image) | { head -c 21; cat >/dev/null; })

define arm_rule
$(OUT)/links/%.$1: $(OUT)/links/% $(OUT)/links/%.header
	$$(call save,$$(call stream_$1,$$(image)) | becost -b $$(stream_baseline) $$(BACKENDS:%=-b %) $$(stream_codecs) --geometry @$$<.header $$(name) -L arm=$1)
endef
$(foreach arm,$(ARMS),$(eval $(call arm_rule,$(arm))))

$(OUT)/costs.tsv: $(foreach id,$(IDS),$(ARMS:%=$(OUT)/links/$(id).%)) $(OUT)/files.mk
	$(call save,$(call each_image,$(ARMS)))

$(OUT)/winners.tsv: $(OUT)/costs.tsv
	$(call save,pickmin -B $(stream_baseline) $<)

$(OUT)/best.tsv: $(OUT)/costs.tsv
	$(call save,pickmin -g name -B arm=$(firstword $(ARMS)) -B $(stream_baseline) $<)

# brotli's decoder has to ship a dictionary. A single stream would have to pay for all of it.
wins = { pickmin --wins -L with_dictionary=0 $<; pickmin --wins --plus dict_bytes -L none=0 $< | tabfmt --tsv -c backend,none=wins,wins=with_dictionary; } | \
	sumby -g backend -c wins,with_dictionary | tabfmt --tsv -c backend,wins,with_dictionary
$(OUT)/wins.tsv: $(OUT)/costs.tsv
	$(call save,$(wins))

define decoders
	totals=$$(sumby -g backend -k rows -c packed,dec_ms --max dec_mem $< | tabfmt --tsv -c backend,packed,dec_ms,dec_mem_max=dec_mem); \
	sets=$$(for cost in dec_ms dec_mem; do pickmin --pareto $$cost -L cost=$$cost <<<"$$totals" || exit; done); \
	while IFS= read -r row; do \
		costs=$$(tabfmt --tsv -N -c cost --where "backend=$${row%%	*}" <<<"$$sets" | paste -sd ,); \
		[[ $${row%%	*} = backend ]] && costs=pareto; echo "$$row	$${costs:--}"; \
	done <<<"$$totals"
endef
$(OUT)/decoders.tsv: $(OUT)/costs.tsv
	$(call save,$(decoders))

comma = ,
choosers = $(subst $(comma), ,$(CHOOSERS))
$(OUT)/links/%.selected: $(OUT)/links/%
	$(call save,for backend in $(choosers); do \
		tilestream -s --bare -m literal -m med -m ref -m geom --select $(SELECT) -b $$backend $(name) -t $(TILE) $(image); done)

$(OUT)/links/%.layouts: $(OUT)/links/%
	$(call save,tilestream --bare -t $(TILE) $(image) | becost $(choosers:%=-b %) $(stream_codecs) $(name) -L layout=interleaved; \
		tilestream --bare --planar -t $(TILE) $(image) | becost $(choosers:%=-b %) $(stream_codecs) $(name) -L layout=planar)

$(OUT)/links/%.coders: $(OUT)/links/%
	$(call save,tilestream -t $(TILE) $(image) | becost -b $(stream_baseline) -b rice -b order0 -b order1 -b mix $(stream_codecs) $(name))

# A codec that fails still has its row, and fails make after the report.
define under_codecs
	class=$$(sed -n '1s/-.*//p' $<.name); pixels=$$(medpred -s $(image) | tabfmt --tsv -N -c samples --where channel=0 | paste -sd +); \
	names=$(BASELINE),$(or $(ONLY),$$($(call commands_of,"$$COMMANDS"))); \
	rows=$$(medpred $(image) | medpred -d | becost --codecs "$$COMMANDS" -b "$${names%,}" --repeat $(REPEAT) $(name) \
		-L arm=image -L "class=$${class:-other}" -L pixels=$$((pixels))) || [[ $$rows = *FAILED* ]]; echo "$$rows"
endef
$(OUT)/links/%.images: $(OUT)/links/%
	$(if $(COMMANDS),,echo 'backends.mk: the codecs need CODECS=table' >&2; exit 1)
	$(call save,$(under_codecs))

$(STAGE2) $(OUT)/images.tsv: $(OUT)/%.tsv: $(foreach id,$(IDS),$(OUT)/links/$(id).%) $(OUT)/files.mk
	$(call save,$(call each_image,$*))

# The ratio of two geometric means is the geometric mean of the ratios.
define summary
	{ pickmin --all -B $(BASELINE) $<; pickmin --all -B $(BASELINE) -L 'class=(all)' $<; } | \
	sumby -g backend,class -k rows -c packed,pixels,bytes,enc_ms,dec_ms --geomean packed,baseline | \
	tabfmt --tsv -N -c backend,class,rows,packed,pixels,packed_geomean,baseline_geomean,bytes,enc_ms,dec_ms | \
	LC_ALL=C awk -F '\t' -v OFS='\t' 'function over(a, b, form) { return a != "NA" && b + 0 ? sprintf(form, a / b) : "NA" } \
		BEGIN { print "backend", "class", "images", "bits_per_pixel", "against", "enc_mb_s", "dec_mb_s" } \
		{ print $$1, $$2, $$3, over($$4, $$5 / 8, "%.4f"), over($$6, $$7, "%.3f"), over($$8 / 1000, $$9, "%.2f"), over($$8 / 1000, $$10, "%.2f") }'
endef
$(OUT)/summary.tsv: $(OUT)/images.tsv
	$(call save,$(summary))

$(OUT)/pareto.svg: $(OUT)/summary.tsv
	$(call save,$(pareto) --svg)

$(OUT)/heldout/$(gated).tsv: FORCE
	$(if $(HELDOUT_FOLDER),,echo 'backends.mk: the gate needs HELDOUT=folder' >&2; exit 1)
	env -u HELDOUT MAKEFLAGS= $(MAKE) --no-print-directory -f $(this) $@ OUT=$(@D) IMAGES="$$HELDOUT_FOLDER" CODECS="$$COMMANDS" STREAM_CODECS="$$STREAM_COMMANDS" \
		ARMS='literal med' BACKENDS=$(CANDIDATE) BASELINE=$(BASELINE) TILE=$(TILE) ONLY=$(CANDIDATE)
