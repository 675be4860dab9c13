package store

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	findTable   = `SELECT to_regclass('gmailmcp_records') IS NOT NULL`
	createTable = `CREATE TABLE IF NOT EXISTS gmailmcp_records (key bytea PRIMARY KEY, value bytea NOT NULL)`
	selectValue = `SELECT value FROM gmailmcp_records WHERE key = $1`
	deleteValue = `DELETE FROM gmailmcp_records WHERE key = $1`
	upsertValue = `INSERT INTO gmailmcp_records (key, value) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = excluded.value`

	// An advisory lock, unlike a row lock, also covers a key that has no row yet.
	// The timeout takes it from a replica that has frozen or lost its network.
	takeLock = `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), pg_advisory_xact_lock($1)`
)

// Postgres returns a Store for replicas that share a database. The caller opens
// db with a driver of its choice, and closes it.
//
// The values are in the table gmailmcp_records, under the SHA-256 of their keys.
// Postgres creates the table unless the connection's search_path has it.
func Postgres(ctx context.Context, db *sql.DB) (Store, error) {
	if db == nil {
		return nil, errors.New("store: the database is nil")
	}
	p := postgres{db: db}
	if err := p.ensureTable(ctx); err != nil {
		return nil, fmt.Errorf("store: preparing the table gmailmcp_records: %w", err)
	}
	return p, nil
}

type postgres struct{ db *sql.DB }

func (p postgres) ensureTable(ctx context.Context) error {
	// Look first: IF NOT EXISTS needs the right to create even when the table is there.
	var exists bool
	if err := p.db.QueryRowContext(ctx, findTable).Scan(&exists); err != nil || exists {
		return err
	}
	// Without the lock, replicas that start together collide in the system catalog.
	tx, err := p.beginLocked(ctx, digestOf("gmailmcp_records"))
	if err != nil {
		return err
	}
	defer rollback(tx)
	if _, err := tx.ExecContext(ctx, createTable); err != nil {
		return err
	}
	return tx.Commit()
}

func (p postgres) Update(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	sum := digestOf(key)
	tx, err := p.beginLocked(ctx, sum)
	if err != nil {
		return fmt.Errorf("store: locking a record: %w", err)
	}
	defer rollback(tx)

	old, err := readRow(ctx, tx, sum)
	if err != nil {
		return fmt.Errorf("store: reading a record: %w", err)
	}
	value, changed, err := apply(change, old)
	if !changed {
		return err
	}
	if err := commitRow(ctx, tx, sum, value); err != nil {
		return fmt.Errorf("store: writing a record: %w", err)
	}
	return nil
}

// beginLocked starts a transaction that holds the key's lock until it ends.
func (p postgres) beginLocked(ctx context.Context, key digest) (*sql.Tx, error) {
	// At a stricter level, the transaction would see the table as it was before the wait for the lock.
	tx, err := p.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, takeLock, int64(binary.BigEndian.Uint64(key[:]))); err != nil {
		rollback(tx)
		return nil, err
	}
	return tx, nil
}

// rollback has no error to report: it fails only if the transaction has ended already.
func rollback(tx *sql.Tx) { _ = tx.Rollback() }

func readRow(ctx context.Context, tx *sql.Tx, key digest) ([]byte, error) {
	var value []byte
	err := tx.QueryRowContext(ctx, selectValue, key[:]).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if value == nil { // A driver may give nil for an empty value.
		value = []byte{}
	}
	return value, err
}

func commitRow(ctx context.Context, tx *sql.Tx, key digest, value []byte) error {
	var err error
	if value == nil {
		_, err = tx.ExecContext(ctx, deleteValue, key[:])
	} else {
		_, err = tx.ExecContext(ctx, upsertValue, key[:], value)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}
