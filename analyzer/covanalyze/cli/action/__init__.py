"""The steps of the GitHub Action. `action.yml` hands them its inputs through the environment."""
