name: demo-sitemap
description: Finds the shop's products through its sitemap, and downloads their pictures.
params:
  site: http://demo.trawl.internal
start:
  - sitemap: "%(site)s/sitemap.xml"
    match: /products/.*-lamp        # only these of its URLs
pages:
  - name: product
    items:
      - type: product
        fields:
          - {name: title, css: h1}
          - {name: rating, css: .rating, regex: '[\d.]+', type: number}
          - {name: picture, css: img.photo, type: file}
