package gmailmcptest

import (
	"net/http"
	"time"
)

// EnforceQuota makes s answer 429 past these limits, counting from now. Zero
// means no limit. The endpoint's are 15,000 and 5,000. The day ends at midnight
// Pacific Standard Time.
func (s *Server) EnforceQuota(unitsPerMinute, requestsPerDay int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = quota{perMinute: unitsPerMinute, perDay: requestsPerDay}
}

var (
	overMinute = toolError(http.StatusTooManyRequests, "Quota exceeded for the limit 'Units per minute per user'.")
	overDay    = toolError(http.StatusTooManyRequests, "Quota exceeded for the metric 'Daily Free Requests'.")
)

type quota struct {
	perMinute, perDay int

	recent []charge // of the last minute
	units  int      // in recent

	day      time.Time
	requests int
}

type charge struct {
	at    time.Time
	units int
}

// charge counts a call, or returns the response that refuses it.
func (q *quota) charge(t *tool) *response {
	now := time.Now()
	const pacificOffset = -8 * time.Hour
	if day := now.Add(pacificOffset).Truncate(24 * time.Hour); !day.Equal(q.day) {
		q.day, q.requests = day, 0
	}
	q.requests += t.Meta.Daily
	if q.perDay > 0 && q.requests > q.perDay {
		return overDay
	}
	if q.perMinute == 0 {
		return nil
	}
	for len(q.recent) > 0 && now.Sub(q.recent[0].at) >= time.Minute {
		q.units -= q.recent[0].units
		q.recent = q.recent[1:]
	}
	if q.units+t.Meta.Units > q.perMinute {
		return overMinute
	}
	q.units += t.Meta.Units
	q.recent = append(q.recent, charge{at: now, units: t.Meta.Units})
	return nil
}
