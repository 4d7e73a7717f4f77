VERSION = 0.4.0

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
DATADIR = $(PREFIX)/share
MANDIR = $(DATADIR)/man
DOCDIR = $(DATADIR)/doc/bytecost
EXAMPLEDIR = $(DATADIR)/bytecost/examples

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
BUILD = build

# These goals use all cores, unless -j says otherwise.
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += $(if $(filter demo check lint sanitize threads portability,$(MAKECMDGOALS)),-j$(shell getconf _NPROCESSORS_ONLN))
endif

# What the code needs, whatever CFLAGS says. Without contraction, figures do not depend on the CPU.
# Without traps, a loop that chooses between floats can become vectors.
# The last flag keeps clang from reporting each `omp simd` loop that it leaves scalar.
OWN_CPPFLAGS = -Ilib -Icmd -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"'
OWN_CFLAGS = -std=c11 -pthread -fopenmp-simd -ffp-contract=off -fno-trapping-math -Wall -Wextra -Wno-pass-failed
STRICT = -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Werror
SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all

# A step prints one short line, or under V=1 its command, or under -s nothing.
quietly = $(if $(filter 1,$(V)),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '$1 $2';) )

# These two systems have iconv apart from their C library.
ICONV := $(if $(filter Darwin OpenBSD,$(shell uname)),-liconv)

# The tools, and the libraries that each one links.
FILTERS := $(sort $(basename $(notdir $(wildcard cmd/*))))
TOOLS = $(filter-out $(LEFT_OUT),$(FILTERS))
CODECS = zlib libzstd libbrotlienc libbrotlidec liblzma
OPTIONAL = libpng libcurl jansson libxxhash
PACKAGES = $(CODECS) $(filter-out $(MISSING),$(OPTIONAL))
deflratio_PACKAGES = zlib
medpred_PACKAGES = libpng
tilestream_PACKAGES = libpng $(CODECS)
tilepack_PACKAGES = libpng $(CODECS)
ablation_PACKAGES = $(tilepack_PACKAGES)
libpng_PACKAGES = libpng
winclass_PACKAGES = zlib
paircost_PACKAGES = $(CODECS)
becost_PACKAGES = $(CODECS)
partfind_PACKAGES = libxxhash
bytecost_PACKAGES = jansson
dupcost_PACKAGES = libxxhash
weightpack_PACKAGES = zlib libzstd liblzma jansson libxxhash
partls_PACKAGES = zlib libzstd liblzma libcurl jansson libxxhash
partcat_PACKAGES = zlib libzstd liblzma jansson libxxhash

# What an optional library is needed for is left out without it. `make MISSING=libpng` leaves one
# out by choice, and `make MISSING=` insists on all.
ifeq ($(filter deps,$(MAKECMDGOALS)),)
MISSING := $(strip $(foreach name,$(OPTIONAL),$(shell $(PKG_CONFIG) --exists $(name) 2>/dev/null || echo $(name))))
endif
NO_PNG = $(filter libpng,$(MISSING))
NO_JSON = $(filter jansson,$(MISSING))
NO_PARTS = $(filter libcurl jansson libxxhash,$(MISSING))
NO_HASH = $(filter libxxhash,$(MISSING))
LEFT_OUT = $(if $(NO_PARTS),partls partcat) $(if $(NO_HASH),dupcost partfind) $(if $(NO_JSON),bytecost) $(if $(NO_JSON)$(NO_HASH),weightpack)

# For the flags, pkg-config is asked only as a recipe runs: `make deps` may just have installed them.
package_flags = $(if $(filter-out $(MISSING),$2),$(shell $(PKG_CONFIG) $1 $(filter-out $(MISSING),$2)))
INCLUDES = $(patsubst -I%,-isystem %,$(call package_flags,--cflags,$(PACKAGES)))
COMPILE_FLAGS = $(OWN_CPPFLAGS) $(INCLUDES) $(CPPFLAGS) $(OWN_CFLAGS)
LINK = $(call quietly,LD,$@)$(CC) $(OWN_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ \
	$(call package_flags,--libs,$($(@F)_PACKAGES)) $(ICONV) -lm $(LDLIBS)

in_lib = $(wildcard lib/*/$1 lib/*/*/$1)
LIBRARY_SOURCES = $(filter-out $(if $(NO_PNG),lib/image/png.c lib/image/png_writer.c,lib/image/no_png.c) \
	$(if $(NO_JSON),lib/parts/%) $(if $(NO_HASH),lib/wpk/%),$(call in_lib,*.c))
tool_sources = $(wildcard cmd/$1.c cmd/$1/*.c cmd/$1/*/*.c)
PRODUCT_SOURCES = $(LIBRARY_SOURCES) $(call tool_sources,*)
TEST_SOURCES = $(wildcard tests/*/*.c)
CHECKED_SOURCES = $(call in_lib,*.c) $(call tool_sources,*) $(TEST_SOURCES)
C_FILES = $(CHECKED_SOURCES) $(call in_lib,*.h) $(wildcard cmd/*/*.h cmd/*/*/*.h tests/*/*.h)
SHELL_FILES = .ci/run $(wildcard .ci/*.sh man/examples/*.sh tests/*/*.sh tests/*/*.bash tests/*.bats completions/bash/*)
PAGES = $(filter-out $(LEFT_OUT:%=man/%.1),$(wildcard man/*.[157]))
EXAMPLES = $(wildcard man/examples/*.mk man/examples/*.tsv)
EXAMPLE_SCRIPTS = $(wildcard man/examples/*.sh man/examples/*.py)

objects = $(1:%.c=$(BUILD)/obj/%.o)
LIBRARY = $(BUILD)/libbytecost.a
TOOL_PARTS = $(BUILD)/libtools.a
PROGRAMS = $(TOOLS:%=$(BUILD)/bin/%)
BENCHES = $(patsubst tests/%.c,$(BUILD)/%,$(filter-out %/jxl.c,$(wildcard tests/bench/*.c)))
FUZZERS = $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
UNITS = $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

.PHONY: all deps libraries demo check sanitize threads portability userland headers objects cross fuzz instrumented fuzzers
.PHONY: lint strict analyze stubs format completions bench dist install uninstall clean FORCE
.DELETE_ON_ERROR:
.SECONDARY: $(call objects,$(PRODUCT_SOURCES) $(TEST_SOURCES))

all: $(PROGRAMS)
	$(if $(NO_PNG),@echo 'Left out: reading PNG and writing it (Netpbm still works). It needs libpng.')
	$(if $(NO_PARTS),@echo 'Left out: partls and partcat. They need libcurl and Jansson and xxHash.')
	$(if $(NO_HASH),@echo 'Left out: dupcost and partfind. They need xxHash.')
	$(if $(NO_JSON),@echo 'Left out: bytecost. It needs Jansson.')
	$(if $(NO_JSON)$(NO_HASH),@echo 'Left out: weightpack. It needs Jansson and xxHash.')

deps:
	@sh .ci/deps.sh $(MAKECMDGOALS)

# Everything that compiles waits for this, and this for `deps` if that is a goal, even under -j.
libraries: $(filter deps,$(MAKECMDGOALS))
	@$(PKG_CONFIG) --print-errors --short-errors --exists $(PACKAGES) || \
		{ echo 'Libraries are missing; `make deps` installs or names them.' >&2; exit 1; }

$(BUILD)/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	$(call quietly,CC,$<)$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The list changes when a library turns up, or a source goes.
$(BUILD)/sources: FORCE
	@mkdir -p $(@D)
	@echo $(sort $(LIBRARY_SOURCES)) | cmp -s - $@ || echo $(sort $(LIBRARY_SOURCES)) >$@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/sources
	@rm -f $@
	$(call quietly,AR,$@)$(AR) rcs $@ $(filter %.o,$^)

.SECONDEXPANSION:
$(FILTERS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: $$(call objects,$$(call tool_sources,$$*)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

# Tests in C may use a tool's files too, all but its main.c.
$(TOOL_PARTS): $(call objects,$(filter-out %/main.c cmd/bytecost/% $(LEFT_OUT:%=cmd/%/%),$(wildcard cmd/*/*.c cmd/*/*/*.c)))
	@rm -f $@
	$(call quietly,AR,$@)$(AR) rcs $@ $^

$(UNITS) $(filter-out %/ablation,$(BENCHES)): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(TOOL_PARTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(UNITS): private LDLIBS += $(call package_flags,--libs,$(PACKAGES))
$(BUILD)/bench/ablation: private OWN_CFLAGS += $(OWN_CPPFLAGS) -DMIX_ABLATION
$(BUILD)/bench/ablation: tests/bench/ablation.c $(wildcard lib/mix/*.c) $(call objects,$(call tool_sources,tilepack)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)

# File names reach the shell through the environment, unexpanded, so that any name is safe.
unexport FILE IMAGE
demo: export DEMO_FILE = $(value FILE)
demo: export DEMO_IMAGE = $(value IMAGE)
demo: all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" man/examples/demo.sh $(BUILD)/demo "$$DEMO_FILE" "$$DEMO_IMAGE"

check: all $(UNITS)
	@sh tests/support/run.sh $(BUILD) $(TESTS)

# The tests of scripts, Makefiles and the manual add little under the sanitizers, and take long.
TESTS_OF_C = $(filter-out $(patsubst %,tests/%.bats,cluster examples make manual packaging regress),$(wildcard tests/*.bats))

# One build under ASan and UBSan serves both the tests and the fuzzers.
instrumented: | libraries
	$(MAKE) BUILD=$(BUILD)/sanitize CC=clang CFLAGS='-O1 -g1 $(SANITIZE) -fsanitize=fuzzer-no-link -DFUZZING' fuzzers

sanitize: instrumented
	@sh tests/support/run.sh $(BUILD)/sanitize $(or $(TESTS),$(TESTS_OF_C))

stubs: all
	@sh tests/support/stubs.sh $(BUILD) $(TESTS)

threads: | libraries
	$(MAKE) BUILD=$(BUILD)/threads CFLAGS='-O1 -g1 -fsanitize=thread' check TESTS=tests/threads.bats

# For aarch64, with the tests run through qemu.
cross: $(filter deps,$(MAKECMDGOALS))
	@MAKE='$(MAKE)' sh tests/support/cross.sh $(BUILD)/cross $(TESTS)

headers: $(filter deps,$(MAKECMDGOALS))
	@MAKE='$(MAKE)' sh .ci/headers.sh $(BUILD)/headers

objects: $(call objects,$(PRODUCT_SOURCES))

userland: all
	@sh tests/support/userland.sh $(BUILD)

portability: all $(UNITS) headers cross analyze userland
	BYTECOST_CPU=portable sh tests/support/run.sh $(BUILD) $(TESTS)
	$(MAKE) BUILD=$(BUILD)/clang CC=clang check
	sh tests/support/same_bytes.sh $(BUILD) $(BUILD)/clang $(BUILD)/cross/emulated

# `make -j2 fuzz FUZZ_SECONDS=300` is a thorough run. What it finds stays in build/sanitize/fuzz.
FUZZ = $(filter-out coder parts wpk,$(notdir $(FUZZERS))) wpk-read wpk-pack $(addprefix coder-,rice order0 order1 mix) \
	$(addprefix parts-,gguf npy tflite elf tar safetensors onnx zip pte coreml torch ar gzip zstd xz png ptd distcp)
FUZZ_SECONDS = 10
FUZZ_SEED = 1
.PHONY: $(FUZZ:%=fuzz/%)

fuzz: $(FUZZ:%=fuzz/%)

$(FUZZ:%=fuzz/%): fuzz/%: all instrumented
	@tests/fuzz/run.sh $(BUILD)/bin $(BUILD)/sanitize/fuzz $(FUZZ_SECONDS) $(FUZZ_SEED) $*

fuzzers: all $(UNITS) $(FUZZERS)

$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(TOOL_PARTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(call package_flags,--libs,$(PACKAGES))

bench: all $(BENCHES)
	@python3 -B tests/bench/bench.py $(BUILD) $(BENCH)

TIDY = $(addprefix tidy/,$(CHECKED_SOURCES))
ANALYZE = $(addprefix analyze/,$(CHECKED_SOURCES))
.PHONY: $(TIDY) $(ANALYZE)

lint: $(TIDY) strict
	sh .ci/layers.sh
	awk -f .ci/checks.awk tests/*.bats tests/*/*.bash
	PATH="$$PATH:build/ruff/bin" ruff check --no-cache --quiet
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	mandoc -Tlint -Wwarning $(PAGES)
	sh .ci/pages.sh $(PAGES)

strict: | libraries
	$(MAKE) BUILD=$(BUILD)/strict CFLAGS='-O0 $(STRICT)' objects

# The static analyzer takes several times as long as the rest of clang-tidy, so it runs apart.
$(TIDY): tidy/%: | libraries
	@clang-tidy --quiet --checks='-clang-analyzer-*' $* -- $(COMPILE_FLAGS) -fno-caret-diagnostics

analyze: $(ANALYZE)

$(ANALYZE): analyze/%: | libraries
	@clang-tidy --quiet $* -- $(COMPILE_FLAGS) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=75000

format:
	clang-format -i $(C_FILES)

# The completions are kept in the tree, so that a cross build need not run the tools.
completions: all
	for tool in $(TOOLS); do \
		$(BUILD)/bin/$$tool --help | awk -v to=completions -f completions/generate.awk || exit; \
	done

# The same sources give the same bytes, whoever packs them and whenever.
DISTRIBUTED = CHANGELOG.md LICENSE Makefile README.md cmd completions lib man tests .ci .clang-format .clang-tidy .ruff.toml
DIST = bytecost-$(VERSION).tar.gz

dist:
	tar --create --file '$(DIST)' --use-compress-program 'gzip -9n' --format ustar --sort name \
		--owner 0 --group 0 --numeric-owner --mode u+w,go-w,a+rX --mtime "@$${SOURCE_DATE_EPOCH:-946684800}" \
		--exclude __pycache__ --exclude '*.out' --transform 's,^,bytecost-$(VERSION)/,' $(DISTRIBUTED)

BASH_COMPLETIONS = $(DATADIR)/bash-completion/completions
ZSH_COMPLETIONS = $(DATADIR)/zsh/site-functions
FISH_COMPLETIONS = $(DATADIR)/fish/vendor_completions.d

# $(call each_group,ACTION) calls ACTION with the mode, the folder and the files of each group.
define each_group
	$(call $1,755,$(BINDIR),$(PROGRAMS))
	$(call $1,644,$(MANDIR)/man1,$(filter %.1,$(PAGES)))
	$(call $1,644,$(MANDIR)/man5,$(filter %.5,$(PAGES)))
	$(call $1,644,$(MANDIR)/man7,$(filter %.7,$(PAGES)))
	$(call $1,644,$(DOCDIR),CHANGELOG.md LICENSE)
	$(call $1,644,$(EXAMPLEDIR),$(EXAMPLES))
	$(call $1,755,$(EXAMPLEDIR),$(EXAMPLE_SCRIPTS))
	$(call $1,644,$(BASH_COMPLETIONS),$(TOOLS:%=completions/bash/%))
	$(call $1,644,$(ZSH_COMPLETIONS),$(TOOLS:%=completions/zsh/_%))
	$(call $1,644,$(FISH_COMPLETIONS),$(TOOLS:%=completions/fish/%.fish))
endef
place = install -d "$(DESTDIR)$2" && install -m $1 $3 "$(DESTDIR)$2"
remove = for file in $(notdir $3); do rm -f "$(DESTDIR)$2/$$file"; done

install: all
	$(call each_group,place)

uninstall:
	$(call each_group,remove)
	-rmdir "$(DESTDIR)$(EXAMPLEDIR)" "$(DESTDIR)$(DATADIR)/bytecost" "$(DESTDIR)$(DOCDIR)"

clean:
	rm -rf $(BUILD)
