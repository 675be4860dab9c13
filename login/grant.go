package login

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// A grant is what a sign-in yields. The zero value means that there was none.
type grant struct {
	Scopes       scopes    `json:"scopes"`
	RefreshToken string    `json:"refresh_token"`
	AccessToken  string    `json:"access_token"`
	Expiry       time.Time `json:"expiry"`
}

// newGrant reads a token response. One that lists no scopes grants those requested.
func newGrant(t *oauth2.Token, requested scopes) grant {
	g := grant{Scopes: requested, RefreshToken: t.RefreshToken, AccessToken: t.AccessToken, Expiry: t.Expiry}
	if granted, _ := t.Extra("scope").(string); granted != "" {
		g.Scopes = strings.Fields(granted)
	}
	return g
}

func (g grant) token() *oauth2.Token {
	return &oauth2.Token{TokenType: "Bearer", AccessToken: g.AccessToken, RefreshToken: g.RefreshToken, Expiry: g.Expiry}
}

func (g grant) equal(other grant) bool {
	sameTokens := g.RefreshToken == other.RefreshToken && g.AccessToken == other.AccessToken
	return sameTokens && g.Expiry.Equal(other.Expiry) && slices.Equal(g.Scopes, other.Scopes)
}
