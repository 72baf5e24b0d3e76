# FALCO on a tenth of the paper's data: 94 GB over the network, 35 GB on disk, 3 hours at 10 MB/s.
#   snakemake --cores 8 falco --configfile config/paper.yaml config/one_quarter.yaml
# Its rows in comparison.csv name this departure, and get no verdict.

datasets:
  kepler:
    kepler: { quarters: [9] }
