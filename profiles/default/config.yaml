# So that the same command goes on after a kill. The Snakefile holds a lock of its own, which the
# operating system releases when the run dies.
rerun-incomplete: true
nolock: true
# The default scheduler starts a solver for every choice, to no gain on a few dozen jobs.
scheduler: greedy
# The Snakefile itself says what is out of date, from contents, settings and code.
rerun-triggers: [mtime]
