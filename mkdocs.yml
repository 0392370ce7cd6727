site_name: softcore
site_description: Industrial soft sensors, in Python with a Rust core.

theme: readthedocs

markdown_extensions:
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - index.md
  - tutorial.md
  - Guide:
      - files.md
      - sensor.md
      - report.md
      - choosing.md
      - live.md
      - export.md
      - fleet.md
      - limits.md
  - Methods:
      - methods/default.md
      - methods/pls.md
      - methods/kernel-ols.md
      - methods/dynamic-gpr.md
      - methods/kpca-bagging.md
  - Evidence:
      - accuracy.md
      - papers.md
      - speed.md
  - Reference:
      - commands.md
      - api.md
      - architecture.md
