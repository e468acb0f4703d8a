package pipeline

import (
	"slices"
	"strings"

	"trawl.example/trawl/model"
)

// These bound the report, which is saved with every checkpoint.
const (
	kindsInList   = 8
	kindsInReport = 400
	samplesOfKind = 3
	samplesInAll  = 300
	longestText   = 240
	longestURL    = 2000

	otherKinds = "other"
)

// notebook counts the room that the lists of faults have taken.
type notebook struct{ Kinds, Samples int }

// add counts cases of a fault. It calls sample only if it will keep the result.
func (n *notebook) add(list *[]model.Fault, kind string, count int64, sample func() model.FaultSample) {
	fault := n.find(list, kind)
	fault.Count += count
	if sample != nil && len(fault.Samples) < samplesOfKind && n.Samples < samplesInAll {
		s := sample()
		s = model.FaultSample{URL: model.Clip(s.URL, longestURL), Value: model.Clip(s.Value, longestText), Item: model.Clip(s.Item, longestText)}
		fault.Samples = append(fault.Samples, s)
		n.Samples++
	}
}

func (n *notebook) find(list *[]model.Fault, kind string) *model.Fault {
	if len(kind) > longestText {
		kind = model.Clip(kind, longestText)
	}
	for i := range *list {
		if (*list)[i].Kind == kind {
			return &(*list)[i]
		}
	}
	if kind != otherKinds && (len(*list) >= kindsInList || n.Kinds >= kindsInReport) {
		return n.find(list, otherKinds)
	}
	n.Kinds++
	*list = append(*list, model.Fault{Kind: strings.Clone(kind)})
	return &(*list)[len(*list)-1]
}

func sampleOf(item model.Item, field string) model.FaultSample {
	return model.FaultSample{URL: item.URL, Value: model.Text(item.Fields.Get(field)), Item: model.Text(item.Fields)}
}

func cloneFaults(list []model.Fault) []model.Fault {
	list = slices.Clone(list)
	for i := range list {
		list[i].Samples = slices.Clone(list[i].Samples)
	}
	return list
}
