# FALCO's tables of class and log g on real stars, which must be in data/kepler_q9:
#   snakemake --cores 2 results/falco/{table8,table9,baselines}.csv \
#     --configfile config/spectra.yaml config/kepler_q9.yaml

dataset: kepler_q9

datasets:
  kepler_q9:
    curves: data/kepler_q9/curves.parquet # source_id, time, flux
    labels: data/kepler_q9/labels.csv # source_id, class, logg
