project:
  type: website
  output-dir: _docs
  render: ["**/*.ipynb", "!5_internals/"]

format:
  html:
    theme: default
    css: styles.css
    toc: true
    html-math-method:
      method: katex
      url: https://cdn.jsdelivr.net/npm/katex@0.16/dist/
    # Quarto adds require.js to any page with an HTML output, and KaTeX would register there and render nothing.
    include-before-body:
      text: <script>window.define = undefined</script>
    code-overflow: wrap
    grid:
      body-width: 1100px
      sidebar-width: 260px
      margin-width: 160px

website:
  title: lace_nb
  page-navigation: true
  navbar:
    background: "#0072B2"
    foreground: white
    search: true
  sidebar:
    style: floating
    collapse-level: 1

metadata-files: [sidebar.yml]
