# A size gate for builds: what grew between two versions of a model, and is it too much?
#
#     make -f regress.mk OLD=released.onnx NEW=built.onnx LIMIT=1% PART_LIMIT=256K
#
# Parts are matched by name, in any container that partls reads. Headers and padding count as the
# part "(gap)", and a file that is no container as "(whole)". Every part that changed is in
# $(OUT)/changes.tsv, the largest growth first.
#
# LIMIT       how much the whole may grow: a percentage, or a size such as 64K
# PART_LIMIT  the same for any one part; by default there is none. A percentage spares new parts.
# BY          "stored" compares the bytes in the file. "deflated" compares a download: each stored
#             part is deflated, and a compressed one counts as it is.
# TOP         how many of the parts that grew are printed

LIMIT = 1%
PART_LIMIT =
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
ifeq ($(and $(value OLD),$(value NEW)),)
$(error OLD and NEW must name the two versions)
endif
ifneq ($(words $(filter stored deflated,$(BY))),1)
$(error BY must be stored or deflated)
endif

tsv = LC_ALL=C awk -F '\t' -v OFS='\t'

# A size becomes bytes, read as the tools read it.
define read_limit
read_limit() {
    if [[ $$2 =~ ^([0-9]*\.?[0-9]+%)?$$ ]]; then echo "$$2"; return; fi
    winent -Ns --skip "$$2" </dev/null 2>/dev/null | cut -f 2 ||
        { echo "regress.mk: $$1 is '$$2', which is neither a percentage nor a size" >&2; exit 1; }
}
endef

gate: $(OUT)/changes.tsv
	$(read_limit)
	limit=$$(read_limit LIMIT '$(LIMIT)')
	part_limit=$$(read_limit PART_LIMIT '$(PART_LIMIT)')
	$(tsv) -v limit="$$limit" -v part_limit="$$part_limit" -v top='$(TOP)' '
	    function over(limit) {
	        return limit ~ /%/ ? 100 * $$4 > limit * $$2 && ($$2 || NR == 2) : limit != "" && $$4 > limit + 0
	    }
	    function show(note) {
	        gsub(/[\001-\037\177]/, "?", $$1)
	        printf "%14s %14s %+14.0f %8s  %s%s\n", $$2, $$3, $$4, $$2 ? sprintf("%+.2f%%", $$5) : "new", $$1, note
	    }
	    NR == 1 { printf "%14s %14s %14s %8s  %s\n", "old", "new", "$(BY) bytes", "", "part"; next }
	    NR == 2 { failed = over(limit); show(failed ? "  OVER $(LIMIT)" : ""); next }
	    $$4 < 0 { shrunk++; saved -= $$4; next }
	    over(part_limit) { failed = 1; show("  OVER $(PART_LIMIT)"); next }
	    NR - 2 <= top { show(""); next }
	    { more++ }
	    END {
	        if (more) printf "%d more grew.\n", more
	        if (shrunk) printf "%d shrank or went, by %.0f bytes.\n", shrunk, saved
	        print failed ? "The gate is shut." : "Within the limits."
	        exit failed
	    }' $<

# The total comes first. Parts of one name are added up.
$(OUT)/changes.tsv: $(OUT)/old.tsv $(OUT)/new.tsv
	printf 'part\told\tnew\tchange\tchange_pct\n' >$@
	$(tsv) '
	    function row(name, old, new) {
	        return sprintf("%s\t%.0f\t%.0f\t%.0f\t%s", name, old, new, new - old,
	            old ? sprintf("%.2f", 100 * (new - old) / old) : "NA")
	    }
	    FNR == 1 { side++; next }
	    { size[side, $$1] += $$2; total[side] += $$2; parts[$$1] }
	    END {
	        print row("(all)", total[1], total[2])
	        fflush()
	        for (part in parts)
	            if (size[1, part] != size[2, part])
	                print row(part, size[1, part], size[2, part]) | "sort -t \"\t\" -k 4,4nr -k 1,1"
	    }' $^ >>$@

# The data of an ONNX model that lies in other files counts too.
$(OUT)/old.tsv $(OUT)/new.tsv: $(OUT)/%.tsv: FORCE
	mkdir -p $(OUT)
	trap 'rm -f $@.parts' EXIT
	if cause=$$(partls --external -- "$$$*" 2>&1 >$@.parts); then
	    partls --gaps -- "$$$*" | $(tsv) '$$2 == "(gap)"' >>$@.parts
	elif [[ $$cause = *': is not a container'* ]]; then
	    winent -Ns -- "$$$*" | $(tsv) '{ print $$1, "(whole)", 0, $$3, $$3, $$3, "NA", "store", "NA", "NA" }' >>$@.parts
	else
	    echo "$$cause" >&2
	    exit 1
	fi
	{
	    printf 'part\tbytes\n'
	    $(tsv) 'NR > 1 && ("$(BY)" == "stored" || $$8 != "store") { print $$2, $$4 }' $@.parts
	    if [[ $(BY) = deflated ]]; then
	        $(tsv) 'NR == 1 || $$8 == "store"' $@.parts | cut -f 1-4 | deflratio -N -r - | cut -f 2,6
	    fi
	} >$@
