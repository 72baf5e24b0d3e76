# snakemake --profile profiles/slurm results/table2.csv --config device=cuda embedding_jobs=8
# It needs the extra `slurm`, and docs/cluster.md says what to change for your site.
executor: slurm
jobs: 32
local-cores: 2 # downloads stay on the node where Snakemake runs
latency-wait: 60
# For the light rules. The heavy ones state their own.
default-resources:
  mem_mb: 6000
  runtime: 60
  # slurm_partition: cpu
  # slurm_account: my_project
# set-resources:
#   train_model: { slurm_partition: gpu }
#   pretrain_falco: { slurm_partition: gpu }
