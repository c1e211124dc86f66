package testbed

import "testing"

// AddAdmin makes another user like Admin, whose requests are recorded apart.
func (s *Server) AddAdmin(t testing.TB) *User {
	t.Helper()
	name := s.newUserName()
	return &User{Name: name, Config: s.certify(t, name, "system:masters", recordedGroup), server: s}
}
