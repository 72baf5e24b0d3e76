# FALCO as the bundled model `kepler` has it, which two cores train in minutes:
#   twinlight run flux.parquet --labels stars.csv --out run falco --configfile config/spectra.yaml

falco:
  prepare: { scale: median, min_points: 3600 }
  network: { size: tiny, coding: spectra, window: 1340 }
  train:
    passes: 1000
    steps: 2400
    batch_size: 96
    learning_rate: 0.004
    min_learning_rate: 0.00001
    warmup_steps: 200
    decay_steps: 2400
    weight_decay: 0.05
    validate_every: 200
  heads: { penalties: [1, 0.1, 10] }
  sweeps: { sizes: [tiny], window_sizes: [tiny], windows: [335, 670, 1340] }
