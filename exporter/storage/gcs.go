package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cloud.google.com/go/compute/metadata"
	gcs "cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"github.com/tidwall/gjson"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
)

func checkGCS(at address) error {
	if _, err := at.endpoint(); err != nil {
		return err
	}
	// private_key_path only signs URLs, which Trawl never does, so it is not read.
	return at.checkBucket("bucket", []string{"endpoint", "access_id", "private_key_path"}, "anonymous")
}

func openGCS(ctx context.Context, t Targets, at address) (destination, error) {
	client, endpoint := t.httpClient(), gcsEndpoint(at)
	tokens, err := googleTokens(context.WithValue(ctx, oauth2.HTTPClient, client), at, client)
	if err != nil {
		return nil, err
	}
	signed := *client
	if tokens != nil {
		signed.Transport = &oauth2.Transport{Source: tokens, Base: client.Transport}
	}
	service, err := gcs.NewClient(ctx, option.WithHTTPClient(&signed), option.WithoutAuthentication(), option.WithTelemetryDisabled(),
		option.WithEndpoint(cmp.Or(endpoint, "https://storage.googleapis.com")+"/storage/v1/"), gcs.WithJSONReads())
	if err != nil {
		return nil, err
	}
	service.SetRetry(gcs.WithPolicy(gcs.RetryAlways), gcs.WithMaxAttempts(requestAttempts), gcs.WithBackoff(gax.Backoff{Max: requestBackoff}))
	objects, err := gcsblob.OpenBucket(ctx, nil, at.url.Host, &gcsblob.Options{Client: service})
	if err != nil {
		return nil, err
	}
	return newBucket(objects, at, client, gcsStatus), nil
}

// gcsEndpoint is empty for Google's own service.
func gcsEndpoint(at address) string {
	if endpoint, _ := at.endpoint(); endpoint != nil { // a bad one was refused by checkGCS
		return strings.TrimSuffix(endpoint.String(), "/")
	}
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		return "http://" + emulator
	}
	return emulator
}

// googleTokens looks where Google's libraries do, whose own search cannot be given a dialler.
// This machine's credentials go to no server but Google's.
func googleTokens(ctx context.Context, at address, client *http.Client) (oauth2.TokenSource, error) {
	if at.password != "" {
		// Other kinds of credentials can name local files and programs.
		return keyTokens(ctx, []byte(at.password), google.ServiceAccount)
	}
	if at.on("anonymous") || at.options.Get("access_id") == "-" || gcsEndpoint(at) != "" {
		return nil, nil
	}
	named := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
	home, _ := os.UserHomeDir() // without a home there is no such file
	key, err := os.ReadFile(cmp.Or(named, filepath.Join(home, ".config", "gcloud", "application_default_credentials.json")))
	switch {
	case err == nil:
		return keyTokens(ctx, key, google.CredentialsType(gjson.GetBytes(key, "type").String()))
	case named != "":
		return nil, badURI("read GOOGLE_APPLICATION_CREDENTIALS: %v", err)
	}
	return oauth2.ReuseTokenSource(nil, machineTokens{ctx, metadata.NewClient(client)}), nil
}

func keyTokens(ctx context.Context, key []byte, kind google.CredentialsType) (oauth2.TokenSource, error) {
	credentials, err := google.CredentialsFromJSONWithType(ctx, key, kind, gcs.ScopeReadWrite)
	if err != nil {
		return nil, badURI("the Google key is not the JSON file of a service account: %v", err)
	}
	return credentials.TokenSource, nil
}

// machineTokens are those of the service account that a machine in Google's cloud runs as.
type machineTokens struct {
	ctx    context.Context
	server *metadata.Client
}

func (m machineTokens) Token() (*oauth2.Token, error) {
	answer, err := m.server.GetWithContext(m.ctx, "instance/service-accounts/default/token")
	if err != nil {
		return nil, fmt.Errorf("there are no Google credentials; set GOOGLE_APPLICATION_CREDENTIALS: %w", err)
	}
	life := time.Duration(gjson.Get(answer, "expires_in").Int()) * time.Second
	return &oauth2.Token{AccessToken: gjson.Get(answer, "access_token").String(), Expiry: time.Now().Add(life)}, nil
}

func gcsStatus(err error) int {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code
	}
	if errors.Is(err, gcs.ErrObjectNotExist) || errors.Is(err, gcs.ErrBucketNotExist) {
		return http.StatusNotFound
	}
	return 0
}
