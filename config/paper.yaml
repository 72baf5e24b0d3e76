# The papers' own data, from the public archives, with the papers' settings:
#   twinlight doctor                  # one minute: do the archives answer as assumed?
#   snakemake --cores 8 results/table2.csv --configfile config/paper.yaml --config limit=280
#   snakemake --cores 8 results/table2.csv --configfile config/paper.yaml
# The addresses are in archives.yaml. docs/archives.md gives the time and disk needed.

dataset: ztf
cache_dir: cache # downloads; keep it, and share it between projects
with_falco: false # true adds FALCO, and days on a GPU, to `all`, the report and the comparison

datasets:
  ztf:
    simbad: true
    kepler_sample: kepler
    ztf:
      release: 24
      radius_arcsec: 1.5 # our choice; lower it in crowded fields
      oids: longest # our choice; `merged` adds epochs, and zero-point jumps between fields
      catalogue: # Madarász et al., Sect. 2.1
        classifier: lc_classifier_BHRF_forced_phot
        version: 2.1.0 # unverified: the paper gives none
        min_probability: 0.5
        min_class_size: 200
        max_class_size: 5000
    # The paper's two other samples have no known download. List their positions to get
    # Table C.1 and Figures C.1 and G.3; the first list also needs a column period, in days.
    # period_sample: ogle
    # yso_sample: ngyso
  # ogle:
  #   ztf: { targets: ogle_pulsators.csv, bands: [r] }
  # ngyso:
  #   ztf: { targets: ngyso.csv, bands: [r] }
  kepler: # snakemake --cores 8 results/falco/table8.csv --configfile config/paper.yaml
    kepler:
      # The paper's 7.6 billion tokens take every quarter: up to 1.7 TB over the network, 640 GB on
      # disk and two days at 10 MB/s. For a trial, add one_quarter.yaml after this file.
      quarters: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]
    defaults:
      falco: # docs/falco.md says what hardware these need
        network: { size: xlarge, window: 200 }
        sweeps:
          sizes: [default, medium, large, xlarge]
          windows: [30, 50, 100, 200]
          window_sizes: [medium, large]
