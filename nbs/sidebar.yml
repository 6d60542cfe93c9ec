website:
  sidebar:
    contents:
      - section: Start here
        contents:
          - text: Overview
            href: index.ipynb
          - 001_tour.ipynb
          - 002_notation.ipynb
          - 003_departures.ipynb
      - section: The method
        contents:
          - 100_bottleneck.ipynb
          - 101_alignment.ipynb
          - 102_prototypes.ipynb
          - 103_attribution.ipynb
          - 104_axioms.ipynb
          - 105_rankings.ipynb
          - 106_softmax.ipynb
          - 107_leave_one_out.ipynb
          - 108_diagonal.ipynb
          - 109_cv.ipynb
          - 110_tasks.ipynb
          - 111_paper.ipynb
      - section: The compact recipe
        contents:
          - 200_statistics.ipynb
          - 201_discriminant.ipynb
          - 202_expected_loss.ipynb
          - 203_sparse_head.ipynb
          - 204_concept_layer.ipynb
          - 205_shortlist.ipynb
          - 206_compact.ipynb
      - section: Your own photos
        contents:
          - 300_your_photos.ipynb
          - 301_learner.ipynb
          - 302_folders.ipynb
          - 303_manifests.ipynb
          - 304_images.ipynb
          - 305_sources.ipynb
          - 306_concepts.ipynb
          - 307_vocabulary.ipynb
          - 308_language_model.ipynb
          - 309_filters.ipynb
          - 310_candidates.ipynb
          - 311_encoders.ipynb
          - 312_cache.ipynb
          - 313_packs.ipynb
          - 314_packing.ipynb
          - 315_store.ipynb
          - 316_streams.ipynb
          - 317_sharding.ipynb
      - section: Audit and correct
        contents:
          - 400_explain.ipynb
          - 401_familiarity.ipynb
          - 402_profiles.ipynb
          - 403_concept_view.ipynb
          - 404_history.ipynb
          - 405_plots.ipynb
          - 406_metrics.ipynb
          - 407_evaluation.ipynb
          - 408_edits.ipynb
          - 409_shortcut.ipynb
          - 410_erasure.ipynb
          - 411_widgets.ipynb
          - 412_report.ipynb
      - section: Benchmarks
        contents:
          - 999_benchmarks.ipynb
          - 900_protocol.ipynb
          - 901_baselines.ipynb
          - 902_datasets.ipynb
          - 903_bench_data.ipynb
          - 904_runner.ipynb
          - 905_results.ipynb
          - 906_estimator_study.ipynb
          - 907_pruning_study.ipynb
          - 908_compact_study.ipynb
          - 909_plain_loops.ipynb
          - 910_scale.ipynb
          - 911_speed.ipynb
      - section: Reference
        contents:
          - 500_api.ipynb
          - 501_commands.ipynb
          - 502_settings.ipynb
          - 503_formats.ipynb
      - section: Under the hood
        contents:
          - 600_sample.ipynb
          - 601_names.ipynb
          - 602_tables.ipynb
          - 603_chat.ipynb
          - 604_embedding.ipynb
          - 605_space.ipynb
          - 606_model.ipynb
          - 607_gallery.ipynb
          - 608_cli.ipynb
          - 609_options.ipynb
          - 610_changing.ipynb
          - 611_asking.ipynb
          - 612_preparing.ipynb
          - 613_measuring.ipynb
          - 614_demo.ipynb
          - 615_main.ipynb
          - 616_errors.ipynb
          - 617_tensors.ipynb
          - 618_files.ipynb
          - 619_drawing.ipynb
          - 620_adam.ipynb
          - 621_splits.ipynb
          - 622_synsets.ipynb
          - 623_downloads.ipynb
          - 624_layouts.ipynb
          - 625_hub_datasets.ipynb
          - 626_site.ipynb
