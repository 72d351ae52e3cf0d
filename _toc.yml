format: jb-book
root: book/index
parts:
  - caption: Using the library
    chapters:
      - file: book/installation
      - file: notebooks/guides/quick_start
      - file: notebooks/guides/command_line
      - file: notebooks/guides/your_table
      - file: notebooks/guides/choose_columns
      - file: notebooks/guides/your_method
      - file: book/which_model
      - file: notebooks/guides/large_data
      - file: notebooks/guides/small_device
      - file: book/tables
      - file: book/saving
      - file: book/api
  - caption: Theory
    numbered: 1
    chapters:
      - file: notebooks/theory/models
      - file: notebooks/theory/half_thresholding
      - file: notebooks/theory/contraction
      - file: notebooks/theory/convergence
      - file: notebooks/theory/sparsity
      - file: notebooks/theory/certificate
      - file: notebooks/theory/global_minima
      - file: notebooks/theory/lssvm
      - file: notebooks/theory/coupled_lssvm
      - file: notebooks/theory/coupling
      - file: notebooks/theory/self_tuning
      - file: notebooks/theory/open_problems
  - caption: Findings
    chapters:
      - file: book/corrections
      - file: book/paper_index
      - file: notebooks/experiments/what_replicates
      - file: notebooks/experiments/confirmation
      - file: book/plan
      - file: notebooks/experiments/inference
  - caption: Experiments
    chapters:
      - file: notebooks/experiments/elm_uci
      - file: notebooks/experiments/elm_genes
      - file: notebooks/experiments/elm_faces
      - file: notebooks/experiments/elm_frontier
      - file: notebooks/experiments/lssvm_sinc
      - file: notebooks/experiments/lssvm_regression
      - file: notebooks/experiments/lssvm_classification
      - file: notebooks/experiments/lssvm_digits
      - file: notebooks/experiments/lssvm_scenes
      - file: notebooks/experiments/lssvm_ablation
      - file: notebooks/experiments/lssvm_coupling
  - caption: Benchmarks
    chapters:
      - file: notebooks/benchmarks/uci121
      - file: notebooks/benchmarks/boosting
      - file: notebooks/benchmarks/speed
      - file: notebooks/benchmarks/tables
      - file: notebooks/benchmarks/small_models
      - file: notebooks/benchmarks/true_columns
      - file: notebooks/benchmarks/large
      - file: notebooks/benchmarks/elm_solver
      - file: notebooks/benchmarks/lssvm_solver
  - caption: Reference
    chapters:
      - file: book/citing
      - file: book/results
      - file: book/notation
      - file: book/reproducing
      - file: book/contributing
      - file: book/data
      - file: book/bibliography
