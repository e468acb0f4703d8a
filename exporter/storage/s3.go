package storage

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob/s3blob"
)

// The options are gocloud's. They are read here because its own opener cannot be given a dialler.
func checkS3(at address) error {
	if sse := types.ServerSideEncryption(at.options.Get("ssetype")); sse != "" && encryption(at) == "" {
		return badURI("the option ssetype must be one of %v", sse.Values())
	}
	if _, err := time.ParseDuration(cmp.Or(at.options.Get("role_duration"), "0")); err != nil {
		return badURI("the option role_duration must be a duration, such as 1h")
	}
	for _, key := range []string{"request_checksum_calculation", "response_checksum_validation"} {
		if !slices.Contains([]string{"", "when_supported", "when_required"}, strings.ToLower(at.options.Get(key))) {
			return badURI("the option %s must be when_supported or when_required", key)
		}
	}
	if _, err := at.endpoint(); err != nil {
		return err
	}
	return at.checkBucket("bucket", []string{
		"region", "endpoint", "profile", "ssetype", "kmskeyid", "request_checksum_calculation", "response_checksum_validation",
		"role", "role_session_name", "role_external_id", "role_duration", "web_identity_token_file", "rate_limiter_capacity", "awssdk",
	}, "use_path_style", "s3ForcePathStyle", "hostname_immutable", "disable_https", "accelerate", "dualstack", "fips", "anonymous")
}

func encryption(at address) types.ServerSideEncryption {
	for _, kind := range types.ServerSideEncryptionAes256.Values() {
		if strings.EqualFold(string(kind), at.options.Get("ssetype")) {
			return kind
		}
	}
	return ""
}

// endpoint gives the option of that name as a URL, or nil without it.
func (at address) endpoint() (*url.URL, error) {
	text := at.options.Get("endpoint")
	switch {
	case text == "":
		return nil, nil
	case strings.Contains(text, "://"):
	case at.on("disable_https"):
		text = "http://" + text
	default:
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, badURI("the option endpoint must be a URL, such as https://storage.example")
	}
	return u, nil
}

// endpointHost gives the host of a bucket's server.
func endpointHost(usual string) func(address) string {
	return func(at address) string {
		if endpoint, _ := at.endpoint(); endpoint != nil { // a bad one was refused by its check
			return endpoint.Hostname()
		}
		return usual
	}
}

func openS3(ctx context.Context, t Targets, at address) (destination, error) {
	if err := t.refuseLocalFiles(at, "web_identity_token_file"); err != nil {
		return nil, err
	}
	if t.Confined && (at.options.Has("profile") || at.options.Has("role") && at.user == "") {
		return nil, badURI("a spider on a server cannot choose among the server's identities with profile or role; give it a key, as in s3://ID:%%(secret.NAME)s@BUCKET/PATH")
	}
	client := t.httpClient()
	cfg, err := config.LoadDefaultConfig(ctx, slices.Concat(awsConnections(t, client), awsSettings(at))...)
	if err != nil {
		return nil, badURI("%v", err)
	}
	// Loading may have added the certificates of AWS_CA_BUNDLE.
	if loaded, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		client.Transport.(*http.Transport).TLSClientConfig = loaded.GetTransport().TLSClientConfig
	}
	cfg.HTTPClient, cfg.Region = client, cmp.Or(cfg.Region, "us-east-1")
	if at.options.Has("role") {
		cfg.Credentials = aws.NewCredentialsCache(assumeRole(sts.NewFromConfig(cfg), at.options))
	}
	objects, err := s3blob.OpenBucket(ctx, s3.NewFromConfig(cfg, s3Options(at)), at.url.Host, &s3blob.Options{
		EncryptionType: encryption(at), KMSEncryptionID: at.options.Get("kmskeyid"),
		RequestChecksumCalculation: cfg.RequestChecksumCalculation,
	})
	if err != nil {
		return nil, err
	}
	return newBucket(objects, at, client, s3Status), nil
}

// awsConnections sends every search for credentials through Dial. The SDK needs a BuildableClient
// for AWS_CA_BUNDLE, but replaces its dialler for metadata and in any mode but legacy.
func awsConnections(t Targets, client *http.Client) []func(*config.LoadOptions) error {
	return []func(*config.LoadOptions) error{
		config.WithDefaultsMode(aws.DefaultsModeLegacy),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
			transport.DialContext, transport.Proxy, transport.DisableKeepAlives = t.dial, nil, true
		})),
		config.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) { o.Client = imds.New(imds.Options{HTTPClient: client}) }),
		config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient = client }),
		config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxAttempts, o.MaxBackoff = requestAttempts, requestBackoff })
		}),
		config.WithLogger(logging.Nop{}),
	}
}

func awsSettings(at address) []func(*config.LoadOptions) error {
	return []func(*config.LoadOptions) error{func(o *config.LoadOptions) error {
		o.Region, o.SharedConfigProfile = at.options.Get("region"), at.options.Get("profile")
		if at.on("anonymous") {
			o.Credentials = aws.AnonymousCredentials{}
		} else if at.user != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(at.user, at.password, "")
		}
		if at.on("dualstack") {
			o.UseDualStackEndpoint = aws.DualStackEndpointStateEnabled
		}
		if at.on("fips") {
			o.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
		if strings.EqualFold(at.options.Get("request_checksum_calculation"), "when_required") {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		if strings.EqualFold(at.options.Get("response_checksum_validation"), "when_required") {
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
		return nil
	}}
}

func assumeRole(client *sts.Client, options url.Values) aws.CredentialsProvider {
	role, session := options.Get("role"), options.Get("role_session_name")
	duration, _ := time.ParseDuration(options.Get("role_duration")) // absent is zero, the SDK's default
	if file := options.Get("web_identity_token_file"); file != "" {
		return stscreds.NewWebIdentityRoleProvider(client, role, stscreds.IdentityTokenFile(file), func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName, o.Duration = session, duration
		})
	}
	return stscreds.NewAssumeRoleProvider(client, role, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = session, duration
		if id := options.Get("role_external_id"); id != "" {
			o.ExternalID = &id
		}
	})
}

func s3Options(at address) func(*s3.Options) {
	return func(o *s3.Options) {
		o.UsePathStyle = at.on("use_path_style") || at.on("s3ForcePathStyle") || at.on("hostname_immutable")
		o.UseAccelerate, o.EndpointOptions.DisableHTTPS = at.on("accelerate"), at.on("disable_https")
		if endpoint, _ := at.endpoint(); endpoint != nil { // a bad one was refused by checkS3
			o.BaseEndpoint = new(endpoint.String())
		}
	}
}

func s3Status(err error) int {
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		// S3 gives a stalled upload the status 400.
		if strings.Contains(answer.Error(), "RequestTimeout") {
			return http.StatusRequestTimeout
		}
		return answer.HTTPStatusCode()
	}
	return 0
}
