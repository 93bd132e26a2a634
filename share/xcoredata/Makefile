# Rebuilds the xcoredata set from the public downloads, in the current folder:
#
#     make -f PREFIX/share/xmara/xcoredata/Makefile -j2 [TARGET...] [VARIABLE=VALUE...]
#
# Targets: all (default), promoters, remap, chipatlas. Needs GNU Make 4.3, and the tools on PATH.

# Names from `sigfetch --list`.
PEAKS = fantom5-hg38-peaks
PEAK_GENES = fantom5-hg38-genes
ANNOTATION = gencode38-hg38
REMAP = remap2020-hg38
CHIPATLAS = chipatlas-hg38
EXPERIMENTS = chipatlas-experiments

DOWNLOADS = downloads
BASE_URL =
SIGFETCH_FLAGS =

# Optional files of your own: open chromatin that a core promoter must overlap; a table of symbol,
# entrez and ensembl; corrections for ChIP-Atlas experiments; and a table of regulator and family.
SUPPORT =
GENE_IDS =
STUDIES =
FAMILIES =

$(foreach name,DOWNLOADS SUPPORT GENE_IDS STUDIES FAMILIES,$(if $(word 2,$($(name))), \
	$(error $(name) holds a blank, which Make cannot follow; link to it under a plain name)))

SHELL = bash
.SHELLFLAGS = -eo pipefail -c
MAKEFLAGS += --no-builtin-rules
.PHONY: all promoters remap chipatlas always

quote = '$(subst ','\'',$(1))'
option = $(if $(2),$(1) $(call quote,$(2)))
fetched = $(addprefix $(DOWNLOADS)/,$(1))

DICTIONARIES = symbol2promoter.tsv entrez2promoter.tsv ensembl2promoter.tsv
GENE_FILES = $(call fetched,$(PEAKS) $(PEAK_GENES) $(ANNOTATION)) $(GENE_IDS)
ANNOTATE = mkpromoters --promoters $(call quote,$(call fetched,$(PEAKS))) \
	--annotation $(call quote,$(call fetched,$(ANNOTATION))) \
	--gene-table $(call quote,$(call fetched,$(PEAK_GENES))) $(call option,--gene-ids,$(GENE_IDS))
INTO_TARGET = $(if $(FAMILIES),| sigtool annotate --by regulator \
	--columns $(call quote,$(FAMILIES))) -o $@

all: promoters remap chipatlas
promoters: promoters.bed core.bed $(DICTIONARIES)
remap: remap.mtx.gz remap_meta.tsv
chipatlas: chipatlas.mtx.gz chipatlas_meta.tsv

$(call fetched,$(PEAKS) $(PEAK_GENES) $(ANNOTATION) $(REMAP) $(CHIPATLAS) $(EXPERIMENTS)):
	@mkdir -p $(call quote,$(@D))
	sigfetch $(@F) -o $(call quote,$@) $(call option,--base-url,$(BASE_URL)) $(SIGFETCH_FLAGS)

promoters.bed promoter_genes.tsv transcripts.tsv &: $(GENE_FILES) .settings/promoters
	$(ANNOTATE) --genes promoter_genes.tsv --transcripts transcripts.tsv -o promoters.bed

core.bed $(DICTIONARIES) &: $(GENE_FILES) $(SUPPORT) .settings/core
	$(ANNOTATE) --core $(call option,--support,$(SUPPORT)) --symbol-map symbol2promoter.tsv \
		--entrez-map entrez2promoter.tsv --ensembl-map ensembl2promoter.tsv -o core.bed

remap.mtx.gz: $(call fetched,$(REMAP)) promoters.bed $(FAMILIES) .settings/remap
	peaks2sig --promoters promoters.bed $(call quote,$<) $(INTO_TARGET)

chipatlas.mtx.gz: $(call fetched,$(CHIPATLAS) $(EXPERIMENTS)) promoters.bed $(STUDIES) \
		$(FAMILIES) .settings/chipatlas
	peaks2sig --promoters promoters.bed $(call quote,$<) --experiments $(call quote,$(word 2,$^)) \
		$(call option,--corrections,$(STUDIES)) $(INTO_TARGET)

%_meta.tsv: %.mtx.gz
	sigtool columns $< -o $@

# Each of these files changes when a step's variables do, so that the step runs again.
.settings/promoters: SETTINGS = $(GENE_FILES)
.settings/core: SETTINGS = $(GENE_FILES), $(SUPPORT)
.settings/remap: SETTINGS = $(REMAP), $(FAMILIES)
.settings/chipatlas: SETTINGS = $(CHIPATLAS) $(EXPERIMENTS), $(STUDIES), $(FAMILIES)
.settings/%: always
	@mkdir -p $(@D); cmp -s $@ <<<$(call quote,$(SETTINGS)) || echo $(call quote,$(SETTINGS)) >$@
