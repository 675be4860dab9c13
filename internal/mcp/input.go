package mcp

import (
	"cmp"
	"maps"
	"slices"
)

// Input is what a repeated call carries in answer to an [InputRequired].
type Input struct {
	State   string            `json:"requestState,omitzero"`
	Answers map[string]Answer `json:"inputResponses,omitempty"`
}

// An Answer is a filled-in form.
type Answer struct {
	Action  string            `json:"action"`
	Content map[string]string `json:"content"`
}

// With returns a copy of in that also chooses value for a question.
func (in Input) With(key, field, value string) Input {
	answers := map[string]Answer{}
	maps.Copy(answers, in.Answers)
	answers[key] = Answer{Action: "accept", Content: map[string]string{field: value}}
	return Input{State: in.State, Answers: answers}
}

// InputRequired means that the call has not run and must be repeated with State
// and answers to the Questions, of which there may be none.
type InputRequired struct {
	State     string
	Questions []Question
}

func (*InputRequired) Error() string { return "the server needs input" }

// A Question is a form with one choice to make.
type Question struct {
	Key, Field     string
	Title, Message string
	Options        []Option
}

// An Option is one of the answers that a question offers.
type Option struct {
	Value string `json:"const"`
	Title string `json:"title"`
}

// An elicitation holds questions as the protocol defines them.
type elicitation struct {
	State         string `json:"requestState"`
	InputRequests map[string]struct {
		Params struct {
			Message string `json:"message"`
			Schema  struct {
				Properties map[string]struct {
					Title     string   `json:"title"`
					Enum      []string `json:"enum"`
					EnumNames []string `json:"enumNames"`
					OneOf     []Option `json:"oneOf"`
				} `json:"properties"`
			} `json:"requestedSchema"`
		} `json:"params"`
	} `json:"inputRequests"`
}

func (e *elicitation) asError() error {
	var questions []Question
	for key, request := range e.InputRequests {
		for field, p := range request.Params.Schema.Properties {
			choices := append(options(p.Enum, p.EnumNames), p.OneOf...)
			question := Question{Key: key, Field: field, Title: p.Title, Message: request.Params.Message, Options: choices}
			questions = append(questions, question)
		}
	}
	return ask(e.State, questions, len(e.InputRequests))
}

// A wrappedElicitation holds questions as Google sometimes sends them: as the
// tool's own result, under other names.
type wrappedElicitation struct {
	State         string `json:"requestState"`
	InputRequests map[string]struct {
		Request struct {
			Message string `json:"message"`
			Schema  map[string]struct {
				Enum struct {
					Title  string   `json:"title"`
					Values []string `json:"enumList"`
					Names  []string `json:"enumNames"`
				} `json:"enumSchema"`
			} `json:"requestedSchema"`
		} `json:"elicitRequest"`
	} `json:"inputRequests"`
}

func (e *wrappedElicitation) asError() error {
	var questions []Question
	for key, r := range e.InputRequests {
		for field, p := range r.Request.Schema {
			choices := options(p.Enum.Values, p.Enum.Names)
			question := Question{Key: key, Field: field, Title: p.Enum.Title, Message: r.Request.Message, Options: choices}
			questions = append(questions, question)
		}
	}
	return ask(e.State, questions, len(e.InputRequests))
}

func options(values, titles []string) []Option {
	opts := make([]Option, len(values))
	for i, value := range values {
		opts[i].Value = value
		if i < len(titles) {
			opts[i].Title = titles[i]
		}
	}
	return opts
}

// ask returns an InputRequired if each of the server's requests is one choice.
func ask(state string, questions []Question, requests int) error {
	questions = slices.DeleteFunc(questions, func(q Question) bool { return len(q.Options) == 0 })
	nothingToSend := requests == 0 && state == ""
	if len(questions) != requests || nothingToSend {
		return &Error{Stage: Unanswerable, Message: "the server asks for input that is not a choice among options"}
	}
	slices.SortFunc(questions, func(a, b Question) int { return cmp.Compare(a.Key, b.Key) })
	return &InputRequired{State: state, Questions: questions}
}
