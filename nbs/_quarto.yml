project:
  type: website
  output-dir: _docs
  render: ["**/*.ipynb", "!5_internals/"]
  resources: [katex/]

format:
  html:
    theme: default
    css: styles.css
    toc: true
    include-after-body:
      text: <script>for (const image of document.querySelectorAll("main img")) image.onclick = () => image.classList.toggle("whole")</script>
    html-math-method:
      method: katex
      url: /katex/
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
