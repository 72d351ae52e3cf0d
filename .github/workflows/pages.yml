name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: >-
          sudo apt-get update && sudo apt-get install --yes --no-install-recommends
          texlive-xetex texlive-latex-extra texlive-fonts-recommended fonts-freefont-otf
          tex-gyre latexmk
      # The PDF comes first, so that the site can link to it.
      - run: make pdf book
        env:
          BOOK_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          BOOK_BRANCH: ${{ github.ref_name }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
