package htmltext

import "golang.org/x/net/html/atom"

// A role is how an element nests and how it is laid out.
type role uint8

const (
	inline     role = iota
	formatting      // inline, and carried on into the next block if it is left open
	void            // has no inside
	block
	paragraph // a block with a blank line around it
	table
	rowGroup
	row
	cell
)

func (r role) isBlock() bool     { return r >= block }
func (r role) isTablePart() bool { return r > table }

func roleOf(tag atom.Atom) role {
	switch tag {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr,
		atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return formatting
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input,
		atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return void
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption,
		atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Html, atom.Legend, atom.Li, atom.Main,
		atom.Nav, atom.Ol, atom.Option, atom.Section, atom.Summary, atom.Template, atom.Ul:
		return block
	case atom.P, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return paragraph
	case atom.Table:
		return table
	case atom.Thead, atom.Tbody, atom.Tfoot:
		return rowGroup
	case atom.Tr:
		return row
	case atom.Td, atom.Th, atom.Caption:
		return cell
	}
	return inline
}

// family returns the name under which t is looked for among the open elements.
// The tags of one family end each other.
func (t *token) family() string {
	switch t.atom {
	case atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return "h1"
	case atom.Thead, atom.Tfoot:
		return "tbody"
	case atom.Th, atom.Caption:
		return "td"
	case atom.Dt:
		return "dd"
	}
	return t.name
}

// isUnrendered reports whether a browser shows nothing of t, whatever its style.
func (t *token) isUnrendered() bool {
	switch t.atom {
	case atom.Template, atom.Iframe, atom.Noembed, atom.Noframes, atom.Datalist, atom.Rp, atom.Desc,
		atom.Script, atom.Style, atom.Title:
		return true
	}
	return t.atom == atom.Dialog && !t.has("open")
}
