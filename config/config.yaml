# The offline demo. config/README.md explains every setting; any not given here has the value of
# Madarász et al. Change one here, or for a single run:
#   snakemake --cores 8 results/table2.csv --config 'probe={c: 10}'

# Which of `datasets` the short targets, such as results/table2.csv, come from. Each dataset works
# in results/<name>/, so switching between them destroys nothing.
dataset: simulated

datasets:
  simulated:
    simulate:
      sources: 1400
      median_points: 200 # in r; ZTF has 679, and training time grows with it
    # A sample this small gives the paper's batches of 256 too few steps to learn from.
    # Settings at the top level of a config win over these.
    defaults: &small
      train:
        epochs: 15
        batch_size: 64
        learning_rate: 0.001
    period_sample: simulated_pulsators # for Table C.1, in place of the paper's OGLE stars
    yso_sample: simulated_yso # for Figure G.3, in place of its NGYSO candidates
    kepler_sample: simulated_kepler # for results/falco/
  simulated_kepler:
    simulate_kepler: { stars: 1800 }
    # A model and a schedule that two cores can train in a minute.
    defaults:
      falco:
        network: { size: tiny, coding: steps }
        train:
          steps: 600
          learning_rate: 0.003
          min_learning_rate: 0.0001
          warmup_steps: 30
          decay_steps: 600
          validate_every: 50
          validation_windows: 320
        heads: { penalties: [0.001, 1] }
        sweeps: { sizes: [nano, tiny, small], window_sizes: [nano, tiny] }
  simulated_pulsators:
    simulate: { sources: 1000, classes: [RRab, RRc, CEP, DSCT], bands: [r], median_points: 100, seed: 1 }
    defaults: *small
  simulated_yso:
    simulate: { sources: 800, classes: [YSO], bands: [r], seed: 2 }
    defaults: *small
  # mine:
  #   curves: path/to/curves # a file, folder or pattern; such a dataset takes recipe: best
  #   labels: path/to/labels.csv # optional: source_id, class
