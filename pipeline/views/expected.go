package views

import (
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
)

// ExpectedTable is a table that the source queries reference.
type ExpectedTable struct {
	Name    string
	Columns []ExpectedColumn
	// Optional is set if the table supplies only nullable attributes.
	Optional bool
}

// IsResultTable reports whether the table holds the results of a kind.
func (t ExpectedTable) IsResultTable() bool {
	return slices.ContainsFunc(model.Kinds(), func(kind model.Kind) bool { return kind.SourceTable() == t.Name })
}

// ExpectedColumn is a column that a statement reads.
type ExpectedColumn struct {
	Name        string
	Requirement Requirement
}

// Requirement is the description of the type that a column must have.
type Requirement string

const (
	RequireID           Requirement = "an integer"
	RequireNumber       Requirement = "a number"
	RequireText         Requirement = "text"
	RequireNumberOrText Requirement = "a number or text"
	RequireDate         Requirement = "a date and time"
)

// Accepts reports whether class satisfies the requirement. Values are validated when they are read.
func (n Requirement) Accepts(class Class) bool {
	return slices.Contains(map[Requirement][]Class{
		RequireID:           {Integer},
		RequireNumber:       {Integer, Fractional, Null},
		RequireText:         {Text, PaddedText, Null},
		RequireNumberOrText: {Integer, Fractional, Text, PaddedText, Null},
		RequireDate:         {DateTime, Instant, Null},
	}[n], class)
}

// ListExpectedTables returns the campaign and device tables, followed by the result table of each kind.
func ListExpectedTables(kinds []model.Kind) []ExpectedTable {
	id := ExpectedColumn{"id", RequireNumber}
	tables := []ExpectedTable{
		{"update_group", []ExpectedColumn{id, {"name", RequireText}, {"location_id", RequireNumber}}, false},
		{"ug_task", []ExpectedColumn{id, {"ug_id", RequireNumber}, {"task_type", RequireNumber}}, true},
		{"ug_fcc", []ExpectedColumn{id, {"ug_task_id", RequireNumber}, {"duration", RequireNumber}}, true},
		{"ug_reactivate", []ExpectedColumn{id, {"ug_id", RequireNumber}, {"expression", RequireText}}, false},
		{"product_class_group", []ExpectedColumn{id, {"manufacturer_name", RequireText}, {"product_class", RequireText}}, true},
		{"product_class", []ExpectedColumn{id, {"group_id", RequireNumber}}, true},
		{"cpe", []ExpectedColumn{id, {"serial", RequireText}, {"product_class_id", RequireNumber}}, false},
	}
	commonColumns := []ExpectedColumn{
		{"id", RequireID}, {"ug_id", RequireNumber}, {"serial", RequireText}, {"start_date", RequireDate}, {"target", RequireText}, {"status", RequireNumberOrText},
	}
	kindColumns := map[model.Kind][]ExpectedColumn{
		model.Speed:   {{"type", RequireNumber}, {"end_date", RequireDate}, {"speed", RequireNumber}, {"bytes", RequireNumber}, {"tier", RequireText}},
		model.Latency: {{"latency", RequireNumber}, {"packets_sent", RequireNumber}, {"packets_received", RequireNumber}, {"tier", RequireNumber}},
	}
	for _, kind := range kinds {
		tables = append(tables, ExpectedTable{Name: kind.SourceTable(), Columns: slices.Concat(commonColumns, kindColumns[kind])})
	}
	return tables
}

// joinPartners pairs the optional tables. Each is read only in a join with the other.
var joinPartners = map[string]string{
	"ug_task": "ug_fcc", "ug_fcc": "ug_task", "product_class": "product_class_group", "product_class_group": "product_class",
}
