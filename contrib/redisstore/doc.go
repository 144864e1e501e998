// Package redisstore keeps rate limits and sessions in Redis, so that a fleet of machines shares them.
//
// It imports middleware and github.com/redis/go-redis/v9.
package redisstore
