name: catalogue
start: http://demo.trawl.internal/shop/
crawl:
  delay: 300ms
  cache: true
  headers: {X-Key: "%(secret.KEY)s"}
pages:
  - name: listing
    follow: [{css: li.next a}]
    items:
      - each: {css: article.card}
        fields:
          - {name: url, css: h2 a, type: url}
          - {name: price, css: .price, type: number}
script: |
  def number(items, state):
      for item in items:
          state["count"] = state.get("count", 0) + 1
          item["place"] = state["count"]
      return items
pipeline:
  items:
    - {use: unique, key: [url]}
    - {use: script, process: number}
    - {use: diff, key: [url]}
feeds:
  - {name: lines, uri: "%(run)s/%(batch_id)d.jsonl", batch: {items: 25}}
  - {name: table, format: csv, postprocess: [gzip], batch: {items: 25}, deliver: valid}
