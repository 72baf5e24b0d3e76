# As much work as Madarász et al. trained on, simulated: python benchmarks/speed.py paper
dataset: paper_size
datasets:
  paper_size:
    simulate: { sources: 37006, median_points: 696, bands: [r] } # 685 after aggregation
train: { stop_epochs: 20 } # so that all 20 epochs run
