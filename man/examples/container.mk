# What does a container charge for?
#
#     make -j4 -f container.mk EMITTER=zip
#     make -j4 -f container.mk EMITTER='python3 mine.py'
#
# An emitter is a command that writes a container to standard output. It is run as
#
#     EMITTER ops COUNT                 a chain of COUNT ops
#     EMITTER tensors COUNT ELEMENTS    COUNT tensors, each of ELEMENTS fp16 values
#     EMITTER shape COUNT SHAPE         COUNT tensors of a shape such as 1x64x64; only for SHAPES
#
# tar (the default), zip, elf, onnx and qnn name the emitters that lie beside this file. A second
# run emits only what has changed. The sweeps' tables and plots stay in $(OUT):
#
#     ops.tsv, ops.svg         more and more ops
#     split.tsv, split.svg     one payload, split over more and more tensors
#     growth.tsv, growth.svg   a fixed number of tensors that grow
#     fits.tsv                 the floor, page, slope and trend of each
#     shapes.tsv, shapes.svg   one number of values, in each of the SHAPES
#
# The last sweep is optional. SHAPES is empty but for onnx and qnn, and SHAPES= turns it off there.
#
# What EMITTER=qnn finds, with onnxruntime-qnn 2.7.0 (QAIRT 2.51.0) compiling for the SM8550, beside
# the sizes that others measured on that chip through the C API of QAIRT 2.46.0:
#
#                                   here     C API
#     1 to 16 ops                 49,152    45,056
#     32 or 64 ops                53,248    49,152
#     1 tensor of 32,768       2,342,912   688,128
#     32 tensors of 1,024      2,342,912   188,416
#     8 tensors of 16,384      9,228,288   905,216
#     8 tensors of 65,536     36,818,944 1,859,584
#
# The ops agree but for one page of floor: a page of 4,096, and a slope of 65 that is bounded to
# between 0 and 128. The tensors do not: here the overhead is about 68 bytes per element, however
# they are split. The cause is padding, as `partfind -s` shows: the compiler fills whole tiles, and a
# tensor of shape [1, N] takes 32 times its values. Eight tensors of 4,096 values give:
#
#     1x4096     2,342,912        1x64x64    118,784
#     1x2x2048   1,196,032        1x512x8    122,880
#     1x8x512      335,872        1x4096x1   122,880
#
# No shape that was tried gives the C API's figures.
#
# A real context is nearly all weights: all-MiniLM-L6-v2, fixed to 128 tokens, compiles to 43.4 MiB,
# of which 99.4% is f16 weights and 256 KiB descriptors. It deflates to 91.4%, and splitting the byte
# lanes saves a further 5.8% of the file.

OUT = container.out
OPS = 1 2 4 8 16 32 64
SPLIT_COUNTS = 1 2 4 8 16 32
SPLIT_ELEMENTS = 32768
GROWTH_COUNT = 8
GROWTH_ELEMENTS = 4096 16384 65536
SHAPE_COUNT = 8
SHAPES = $(if $(filter onnx qnn,$(bundled)),1x4096 1x2x2048 1x8x512 1x64x64 1x512x8 1x4096x1)

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
MAKEFLAGS += --silent --no-builtin-rules
.SECONDARY:
.PHONY: report FORCE

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
here := $(dir $(lastword $(MAKEFILE_LIST)))
export PATH := $(PATH):$(here)../../build/bin:$(here)../../../bin
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif

command_tar = $(here)emit-archive.sh tar
command_zip = $(here)emit-archive.sh zip
command_elf = $(here)emit-elf.sh
command_onnx = $(here)emit-onnx.py
command_qnn = $(here)emit-qnn.py
EMITTER = tar
unexport EMITTER
bundled := $(filter tar zip elf onnx qnn,$(subst $() ,_,$(value EMITTER)))
export COMMAND := $(or $(command_$(bundled)),$(value EMITTER))

ifneq ($(word 2,$(sort $(foreach shape,$(SHAPES),$(shell expr $(subst x, '*' ,$(shape)))))),)
$(error SHAPES must all have the same number of values)
endif

# A table gets its name only when it is complete.
save = trap 'rm -f $@.part' EXIT; { $1; } >$@.part; mv $@.part $@

SWEEPS = ops split growth
x_ops = count
x_split = count
x_growth = elements
title_ops = More ops
title_split = One payload over more tensors
title_growth = $(GROWTH_COUNT) tensors that grow
title_shapes = $(SHAPE_COUNT) tensors of the same values in other shapes
fit = sizefit -x $(x_$1) -y size --minus payload $2 $(OUT)/$1.tsv
plot = $(call fit,$1,--steps) | entplot -x $(x_$1) -y overhead $2

report: $(OUT)/fits.tsv $(SWEEPS:%=$(OUT)/%.svg) $(if $(SHAPES),$(OUT)/shapes.svg)
	$(foreach sweep,$(SWEEPS),echo '$(title_$(sweep)):'; $(call fit,$(sweep),--steps) | tabfmt --exact; echo; \
		$(call plot,$(sweep),--height 6); echo;)
	$(if $(SHAPES),echo '$(title_shapes):'; tabfmt --exact $(OUT)/shapes.tsv; echo)
	tabfmt --exact $<
	echo; echo 'The tables and plots are in $(OUT).'

# These two change only when their content does: the command with any files that it names, and the
# points of the sweeps.
update = mkdir -p $(OUT)/rows; trap 'rm -f $@.part' EXIT; { $1; } >$@.part; cmp -s $@.part $@ || mv $@.part $@
$(OUT)/emitter: FORCE
	$(call update,echo "$$COMMAND"; for word in $$COMMAND; do [ ! -f "$$word" ] || cksum <"$$word"; done)
$(OUT)/points: FORCE
	$(call update,echo $(foreach sweep,$(SWEEPS),$(rows_$(sweep)) /) $(rows_shapes))

# A row is named by the emitter's arguments, joined by dashes.
rows_ops = $(OPS:%=ops-%)
rows_split := $(foreach count,$(SPLIT_COUNTS),tensors-$(count)-$(shell expr $(SPLIT_ELEMENTS) / $(count)))
rows_growth = $(GROWTH_ELEMENTS:%=tensors-$(GROWTH_COUNT)-%)
rows_shapes = $(SHAPES:%=shape-$(SHAPE_COUNT)-%)

$(OUT)/rows/%.row: $(OUT)/emitter
	$(call save,set -- $(subst -, ,$*); \
		size=$$(eval "$$COMMAND" "$$@" | wc -c); \
		((size)) || { echo "container.mk: $$COMMAND wrote nothing" >&2; exit 1; }; \
		shape=$${3-0}; \
		printf '%s\t%s\t%s\t%s\n' $$2 $${3-NA} $$((2 * $$2 * $${shape//x/*})) $$size)

.SECONDEXPANSION:
$(SWEEPS:%=$(OUT)/%.tsv) $(OUT)/shapes.tsv: $(OUT)/%.tsv: $(OUT)/points $$(foreach row,$$(rows_$$*),$(OUT)/rows/$$(row).row)
	$(call save,printf 'count\t$(if $(filter shapes,$*),shape,elements)\tpayload\tsize\n'; cat $(filter %.row,$^))

$(OUT)/%.svg: $(OUT)/%.tsv
	$(call save,$(call plot,$*,--svg --title '$(title_$*)'))

$(OUT)/shapes.svg: $(OUT)/shapes.tsv
	$(call save,entplot -x shape -y size --svg --title '$(title_shapes)' $<)

$(OUT)/fits.tsv: $(SWEEPS:%=$(OUT)/%.tsv)
	$(call save,$(call fit,ops,-L sweep=ops); $(call fit,split,-N -L sweep=split); $(call fit,growth,-N -L sweep=growth))
