package demo

import (
	"fmt"
	"strings"
)

// Product is a thing that the shop sells. IDs count from 1.
type Product struct {
	ID       int
	Title    string
	Category string
	Finish   string
	Cents    int
	Stock    int
	Rating   float64
	// Hue and Outline draw its picture.
	Hue     int
	Outline string
}

// Slug is the last part of the product's address.
func (p Product) Slug() string { return strings.ToLower(strings.ReplaceAll(p.Title, " ", "-")) }

// SKU is the product's stock code.
func (p Product) SKU() string { return fmt.Sprintf("FH-%04d", p.ID) }

// Price is written as the shop shows it.
func (p Product) Price() string { return fmt.Sprintf("$%d.%02d", p.Cents/100, p.Cents%100) }

var kinds = []struct {
	name, category string
	dollars        int
	outline        string
}{
	{"Mug", "Kitchen", 9, "M52 36h44v9h6a14 14 0 0 1 0 28h-6v3a10 10 0 0 1-10 10H62a10 10 0 0 1-10-10zM96 52v14h6a7 7 0 0 0 0-14z"},
	{"Table Lamp", "Lighting", 48, "M66 22h28l12 38H83v28h13v7H64v-7h13V60H54z"},
	{"Vase", "Decor", 24, "M70 22h20l-3 18c22 16 20 40 7 56H66c-13-16-15-40 7-56z"},
	{"Stool", "Furniture", 65, "M52 32h56v10h-8l8 54h-7l-4-22H63l-4 22h-7l8-54h-8zM67 42l-3 26h32l-3-26z"},
	{"Bowl", "Kitchen", 12, "M42 50h76c0 18-10 29-24 33v5H66v-5c-14-4-24-15-24-33z"},
	{"Wall Clock", "Decor", 32, "M80 26a34 34 0 1 0 .1 0zM78 38h4v20l14 9-2 4-16-10z"},
	{"Planter", "Garden", 16, "M56 60h48l-7 36H63zM80 58c-16-4-22-16-20-28 12 2 20 12 20 28 0-20 8-32 22-34 2 16-6 30-22 34z"},
	{"Pendant Light", "Lighting", 79, "M79 14h2v30c18 1 31 14 31 32H48c0-18 13-31 31-32zM71 79h18a9 9 0 0 1-18 0z"},
	{"Carafe", "Kitchen", 19, "M70 20h20l-4 10v16l15 38a8 8 0 0 1-7 12H66a8 8 0 0 1-7-12l15-38V30z"},
	{"Candle", "Decor", 6, "M66 52h28v44H66zM80 22c10 14 8 25 0 25s-10-11 0-25z"},
	{"Side Table", "Furniture", 110, "M44 40h72v8h-8v46h-6V66H58v28h-6V48h-8zM58 48v12h44V48z"},
	{"Bird House", "Garden", 22, "M80 22l34 32h-10v42H56V54H46zM80 54a9 9 0 1 0 .1 0z"},
}

var finishes = []struct {
	name string
	hue  int
}{
	{"Terracotta", 16}, {"Sage", 110}, {"Indigo", 232}, {"Ochre", 42}, {"Plum", 305},
	{"Teal", 178}, {"Rose", 348}, {"Olive", 72}, {"Cobalt", 212}, {"Heather", 268},
}

// catalogue is every kind in every finish, the same on each start.
func catalogue() []Product {
	products := make([]Product, len(kinds)*len(finishes))
	for i := range products {
		kind, finish := kinds[i%len(kinds)], finishes[(i/len(kinds)+i%len(kinds))%len(finishes)]
		products[i] = Product{
			ID: i + 1, Title: finish.name + " " + kind.name, Category: kind.category, Finish: finish.name,
			Cents: 100*(kind.dollars+i*5%11) + []int{0, 50, 95, 25, 75}[i%5], Stock: (i*13 + 8) % 29,
			Rating: float64(35+i*7%16) / 10, Hue: finish.hue, Outline: kind.outline,
		}
	}
	return products
}
