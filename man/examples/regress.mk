# A size gate for builds: what grew between two versions of a model, and is it too much?
#
#     make -f regress.mk OLD=released.onnx NEW=built.onnx LIMIT=1% PART_LIMIT=256K
#
# OLD and NEW are files, folders or addresses, whose leaves are matched by name, and by file where
# several have one name. Every part that changed is in $(OUT)/changes.tsv, the largest growth first.
# At least one limit must be set.
#
# LIMIT       how much the whole may grow: a percentage, or a size such as 64K (65,536 bytes)
#             or 64kB (64,000)
# PART_LIMIT  the same for any one part. A percentage spares new parts.
# BUDGET      how large the new version may be. It needs no OLD, and LIMIT then has no default.
# BY          "stored" compares the bytes on disk. "deflated" compares a download: each stored
#             part is deflated, and a compressed one counts as it is.
# TOP         how many of the parts that changed are printed

has_old := $(filter-out undefined,$(origin OLD))
LIMIT = $(if $(has_old),1%)
PART_LIMIT =
BUDGET =
BY = stored
TOP = 20
OUT = regress.out

SHELL = bash
.SHELLFLAGS = -euo pipefail -c
.ONESHELL:
.DELETE_ON_ERROR:
MAKEFLAGS += --silent --no-builtin-rules
.PHONY: gate FORCE

# The tools are on the PATH, or else near this file: in the source tree or the installed one.
here := $(dir $(lastword $(MAKEFILE_LIST)))
export PATH := $(PATH):$(here)../../build/bin:$(here)../../../bin
unexport OLD NEW
export old := $(value OLD)
export new := $(value NEW)
ifneq ($(words $(OUT)),1)
$(error OUT must be one path without spaces)
endif
ifeq ($(and $(value NEW),$(if $(has_old),$(value OLD),$(BUDGET))),)
$(error OLD and NEW must name the two versions; only BUDGET needs no OLD)
endif
ifneq ($(if $(has_old),,$(LIMIT)$(PART_LIMIT)),)
$(error LIMIT and PART_LIMIT need OLD)
endif
ifneq ($(words $(filter stored deflated,$(BY))),1)
$(error BY must be stored or deflated)
endif
limits = $(if $(LIMIT),--limit '$(LIMIT)') $(if $(PART_LIMIT),--part-limit '$(PART_LIMIT)') $(if $(BUDGET),--budget '$(BUDGET)')
ifeq ($(strip $(limits)),)
$(error LIMIT is empty, and so are PART_LIMIT and BUDGET)
endif

ifneq ($(has_old),)
gate: $(OUT)/changes.tsv
	head -n $$(($(TOP) + 2)) $< | tabfmt -c old,new,change,change_pct,status,part,note
	sizediff --by-file $(limits) $(OUT)/old.tsv $(OUT)/new.tsv >/dev/null
	echo 'Within the limits.'
else
gate: $(OUT)/new.tsv
	rm -f $(OUT)/old.tsv $(OUT)/changes.tsv
	sumby -g within,part -c bytes --top $$(($(TOP) > 0 ? $(TOP) : 1)) $< | tabfmt -c bytes=new,share_pct,within,part
	sizediff $(limits) $< $< >/dev/null
	echo 'Within the limits.'
endif

$(OUT)/changes.tsv: $(OUT)/old.tsv $(OUT)/new.tsv
	sizediff --by-file $^ >$@

# A pipe is copied if it has to be read twice. The address of a leaf has :: if it is compressed.
$(OUT)/old.tsv $(OUT)/new.tsv: $(OUT)/%.tsv: FORCE
	mkdir -p $(OUT)
	trap 'rm -f $@.*' EXIT
ifeq ($(BY),stored)
	partls -R -- "$$$*" | tabfmt --tsv -c part,stored=bytes,dtype,shape,within,unpacked >$@
else
	if [[ -p $$$* || $$$* = - ]]; then cat -- "$$$*" >$@.copy; $*=$@.copy; fi
	partls -R -- "$$$*" >$@.leaves
	{
	    sed '/^[^	]*::/d' $@.leaves | tabfmt --tsv --where method=store | deflratio -r - | tabfmt --tsv -c part,packed=bytes,dtype,shape,within
	    sed -e 1b -e '/^[^	]*::/!d' $@.leaves | tabfmt --tsv -N -c part,stored,dtype,shape,within
	    sed '/^[^	]*::/d' $@.leaves | tabfmt --tsv -N --where 'method!=store' -c part,stored,dtype,shape,within
	} >$@
endif
