website:
  sidebar:
    contents:
      - section: Start here
        contents:
          - text: Overview
            href: index.ipynb
          - 0_start/01_tour.ipynb
          - 0_start/02_notation.ipynb
      - section: The method
        contents:
          - 1_method/01_problem.ipynb
          - 1_method/02_bottleneck.ipynb
          - 1_method/03_concept_generation.ipynb
          - 1_method/03b_filters.ipynb
          - 1_method/04_alignment.ipynb
          - 1_method/05_pseudo_features.ipynb
          - 1_method/06_attribution.ipynb
          - 1_method/06b_axioms.ipynb
          - 1_method/07_loocv.ipynb
          - 1_method/07b_irls.ipynb
          - 1_method/08_select_budget.ipynb
          - 1_method/09_whole_recipe.ipynb
          - 1_method/09b_paper_recipe.ipynb
          - 1_method/10_departures.ipynb
      - section: Beyond the paper
        contents:
          - 2_beyond/01_rankings.ipynb
          - 2_beyond/02_loocv_at_scale.ipynb
          - 2_beyond/03_lda.ipynb
          - 2_beyond/04_sparse_head.ipynb
          - 2_beyond/05_leakage.ipynb
          - 2_beyond/06_compact_recipe.ipynb
          - 2_beyond/07_looks.ipynb
          - 2_beyond/08_true_reasons.ipynb
          - 2_beyond/08b_telling_reasons.ipynb
          - 2_beyond/09_confidence.ipynb
          - 2_beyond/10_own_directions.ipynb
          - 2_beyond/10b_likeness.ipynb
          - 2_beyond/11_classifier.ipynb
          - 2_beyond/12_recipes.ipynb
      - section: Guides
        contents:
          - 3_guides/01_your_photos.ipynb
          - 3_guides/07_unsorted_photos.ipynb
          - 3_guides/02_your_concepts.ipynb
          - 3_guides/03_audit_and_correct.ipynb
          - 3_guides/04_shortcut.ipynb
          - 3_guides/05_scale.ipynb
          - 3_guides/06_deploy.ipynb
      - section: Reference
        contents:
          - 4_reference/01_python.ipynb
          - 4_reference/02_commands.ipynb
          - 4_reference/03_settings.ipynb
          - 4_reference/04_formats.ipynb
      - section: Benchmarks
        contents:
          - 9_benchmarks/08_benchmarks.ipynb
          - 9_benchmarks/01_measuring.ipynb
          - 9_benchmarks/02_estimator_study.ipynb
          - 9_benchmarks/03_pruning_study.ipynb
          - 9_benchmarks/04_compact_study.ipynb
          - 9_benchmarks/05_reasons_study.ipynb
          - 9_benchmarks/06_upkeep_study.ipynb
          - 9_benchmarks/06b_tuning_study.ipynb
          - 9_benchmarks/07_speed.ipynb
