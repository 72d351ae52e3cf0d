title: Least-Squares Machines
author: The Least-Squares Machines authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, lib, tests, runs, README.md]

execute:
  # A lasting cache would show old numbers after a results file changes.
  execute_notebooks: force
  timeout: 600
  stderr_output: error

bibtex_bibfiles: [book/references.bib]

latex:
  latex_documents:
    targetname: least-squares-machines.tex

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.viewcode
    - numpydoc
    - sphinx_proof
    - sphinx-mathjax-offline
  local_extensions:
    citable: book/_extensions
    downloads: book/_extensions
    no_thebe: book/_extensions
    pdf: book/_extensions
    repository: book/_extensions
    run_in_parallel: book/_extensions
    run_notes: book/_extensions
    straight_quotes: book/_extensions
    whole_output: book/_extensions
  config:
    bibtex_reference_style: author_year
    autodoc_typehints: none
    numpydoc_show_class_members: false
    nb_render_markdown_format: myst
    nb_execution_show_tb: true
    myst_heading_anchors: 3
    jblatex_load_imgconverter: false
    latex_domain_indices: false
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      extraclassoptions: oneside
      figure_align: H
      fncychap: ""
      releasename: Version
      tableofcontents: \sphinxtableofcontents \chapter*{Introduction} \markboth{Introduction}{}
      makeindex: ""
      printindex: ""
      fvset: \fvset{fontsize=\footnotesize}
      sphinxsetup: hmargin=2cm, vmargin=2.5cm, verbatimforcewraps=true
    html_static_path: [book/_static]
    html_css_files: [book.css, movable.css, small_screens.css]
    html_js_files: [movable.js, print.js, search_snippets.js, small_screens.js]
    # A method is listed under its class, so the contents need not repeat the class's name.
    toc_object_entries_show_parents: hide
    # Copy an example's code without its prompts and its output.
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      use_fullscreen_button: false
