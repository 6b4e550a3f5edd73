package s3

// SetPartBytes lets a test make a multipart upload of few bytes.
func (c *Client) SetPartBytes(n int64) { c.partBytes = n }
