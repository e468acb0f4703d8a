package main

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
)

type product struct {
	SKU, Title  string
	Price       float64
	Stock       int
	Description string
	Tags        []string
}

// digest stands for some products, whatever their order.
type digest struct{ count, sum uint64 }

func (d *digest) add(p product) {
	hash := sha256.Sum256(fmt.Appendf(nil, "%#v", p))
	d.count++
	d.sum += binary.BigEndian.Uint64(hash[:])
}

func (b *bench) expect() (expected digest, err error) {
	response, err := http.Get(b.site + "/expected.jsonl")
	if err != nil {
		return expected, err
	}
	defer response.Body.Close()
	err = readLines(response.Body, func(p product) {
		for range max(b.hosts, 1) {
			if b.peer != "csv" || p.Price < 500 {
				expected.add(p)
			}
		}
	})
	return expected, err
}

func (b *bench) check(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	read := readLines
	if strings.HasSuffix(path, ".csv.gz") {
		read = readCSV
	}
	var got digest
	if err := read(file, got.add); err != nil {
		return err
	}
	if got != b.expected {
		return fmt.Errorf("the %d items written are not the %d expected", got.count, b.expected.count)
	}
	return nil
}

func readLines(from io.Reader, each func(product)) error {
	for decoder := json.NewDecoder(from); ; {
		var p product
		if err := decoder.Decode(&p); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		each(p)
	}
}

func readCSV(from io.Reader, each func(product)) error {
	plain, err := gzip.NewReader(from)
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(plain).ReadAll()
	if err != nil {
		return err
	}
	for _, row := range rows[min(1, len(rows)):] {
		price, priceErr := strconv.ParseFloat(row[2], 64)
		stock, stockErr := strconv.Atoi(row[3])
		p := product{row[0], row[1], price, stock, row[4], nil}
		if err := errors.Join(priceErr, stockErr, json.Unmarshal([]byte(row[5]), &p.Tags)); err != nil {
			return err
		}
		each(p)
	}
	return nil
}
