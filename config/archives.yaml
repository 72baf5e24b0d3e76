# What twinlight assumes of each archive. Always loaded, but used only by a dataset that downloads.
# None of it has met the live services: `twinlight doctor` tests it in a minute, and
# docs/archives.md says where each fact came from. Override a value in your own config file.

archives:
  alerce:
    url: https://api.alerce.online/ztf/v1
  supernovae:
    url: https://ztfcosmo.in2p3.fr/download/tables__snia_data.csv
  irsa:
    url: https://irsa.ipac.caltech.edu/cgi-bin/ZTF/nph_light_curves
    connections: 4 # no quota is published; 16 are reported to fail
    ids_per_request: 50 # unverified on DR24; a batch that fails is halved
    tap_url: https://irsa.ipac.caltech.edu/TAP
    # Unverified. The upload has target_row, ra and dec; the answer needs these six columns.
    tap_query: >-
      SELECT t.target_row, z.oid, z.ra, z.dec, z.filtercode, z.nobsrel
      FROM ztf_objects_dr{release} AS z, TAP_UPLOAD.targets AS t
      WHERE CONTAINS(POINT(z.ra, z.dec), CIRCLE(t.ra, t.dec, {radius_deg})) = 1
  simbad:
    url: https://cdsxmatch.cds.unistra.fr/xmatch/api/v1/sync
    catalogue: simbad
    type_column: main_type # unverified
    radius_arcsec: 2 # our choice; the paper gives none
  names:
    url: https://simbad.cds.unistra.fr/simbad/sim-tap
  vizier:
    url: https://vizier.cds.unistra.fr/viz-bin/votable
    # Unverified. Each table must also have RAJ2000, DEJ2000, pmRA and pmDE.
    numbers: { KIC: [V/133/kic, KIC], EPIC: [IV/34/epic, ID], TIC: [IV/39/tic82, TIC] }
  portal: # MAST's search, and its K2 and TESS files
    url: https://mast.stsci.edu
    connections: 4 # unverified
  mast:
    url: https://stpubdata.s3.amazonaws.com/kepler/public/lightcurves
    connections: 8 # unverified; use 4 with https://archive.stsci.edu/pub/kepler/lightcurves
    data_release: 25

  # Each becomes results/kepler_labels/<name>.parquet. `file: path` replaces a download, `rows` is
  # checked if given, and each of our columns takes the first of its names that the table has.
  label_tables:
    audenaert2021:
      url: https://tasoc.dk/pipeline/starclass_trainingsets/keplerq9v3.zip
      member: targets.ecsv # unverified
      columns: { kic: [starname], class: [starclass] }
    paunzen2024:
      vizier: J/A+A/687/A208 # a catalogue, whose table is chosen by its columns; unverified
      rows: 14154
      columns: { kic: [KIC] }
    yu2018:
      vizier: J/ApJS/236/42/giants
      rows: 16094
      columns: { kic: [KIC], logg: [logg, log(g), log_g_] } # the name of log g is unverified
    yu2020:
      vizier: J/MNRAS/493/1388 # unverified; it may have no log g, which these two give
      columns: { kic: [KIC], numax: [numax], teff: [Teff] }
    mathur2017: # also the list of all Kepler stars
      vizier: J/ApJS/229/30/catalog
      rows: 197096
      columns:
        kic: [KIC]
        logg: [log(g), logg, log_g_]
        provenance: [n_log(g)i, n_log_g_i, n_loggi] # unverified; AST there marks a seismic log g
    yang2019:
      vizier: J/ApJS/241/29/table2
      rows: 162262
      columns: { kic: [KIC], quarter: [Q], begin: [Begin], end: [End] } # BKJD is unverified
