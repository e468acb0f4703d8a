package main

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"strconv"
)

func jsonLines(out io.Writer) (write func(product) error, finish func() error) {
	encoder := json.NewEncoder(out)
	return func(p product) error { return encoder.Encode(p) }, func() error { return nil }
}

// cheapAsCSV writes the products under 500 as gzipped CSV.
func cheapAsCSV(out io.Writer) (write func(product) error, finish func() error) {
	packed := gzip.NewWriter(out)
	rows := csv.NewWriter(packed)
	check(rows.Write([]string{"sku", "title", "price", "stock", "description", "tags"}))
	write = func(p product) error {
		if p.Price >= 500 {
			return nil
		}
		tags, err := json.Marshal(p.Tags)
		price := strconv.FormatFloat(p.Price, 'f', -1, 64)
		return errors.Join(err, rows.Write([]string{p.SKU, p.Title, price, strconv.Itoa(p.Stock), p.Description, string(tags)}))
	}
	return write, func() error {
		rows.Flush()
		return errors.Join(rows.Error(), packed.Close())
	}
}
